"""The chat as students use it: anonymously, whoever is signed in."""

import sys

import msgspec
from flask import Blueprint, Response, abort, jsonify, request
from limits import parse_many

from app.campus.access import readable_course
from app.campus.courses import Course
from app.core.common_words import written_in
from app.core.context import off_loop
from app.core.engine_state import engine_state
from app.core.i18n import LOCALES, _
from app.core.security import limiter
from app.core.typed import typed_line
from app.features.classroom import messages
from app.features.classroom.chat import chat
from app.features.classroom.messages import Author, Message
from app.features.classroom.pseudonyms import pseudonym
from engine.errors import AudimaxError
from engine.languages import language_code

blueprint = Blueprint("chat", __name__, url_prefix="/c/<int:course_id>/chat")

LONGEST_MESSAGE, LONGEST_ANSWER = 500, 2_000
MOST_REPLIES = 20
OWN_MESSAGES, COURSE_MESSAGES = parse_many("5/minute"), parse_many("60/minute; 2000/day")
OWN_VOTES = parse_many("30/minute")


@blueprint.get("/mode")
def mode(course_id: int) -> Response:
    return jsonify(mode=messages.mode_of(readable_course(course_id).id))


@blueprint.get("")
def read(course_id: int) -> Response:
    return listing(_open_course(course_id), team=False)


@blueprint.post("")
def write(course_id: int) -> Response:
    return add_message(_open_course(course_id), "student")


@blueprint.post("/<int:message_id>/vote")
@limiter.limit("3000/minute")
def vote(course_id: int, message_id: int) -> Response:
    message = message_of(_open_course(course_id), message_id, team=False)
    if not all(limiter.limiter.hit(limit, pseudonym("votes")) for limit in OWN_VOTES):
        abort(429)
    messages.vote(message.id, pseudonym(f"vote/{message.id}"), request.form["up"] == "true")
    chat().voted(course_id, message.id)
    return jsonify(messages=msgspec.to_builtins(messages.by_ids(course_id, [message.id], team=False)))


def listing(course: Course, team: bool) -> Response:
    """The newest threads with the pressing ones, or those `before` an id. `first` says where to go on."""
    lang = language_code(request.args.get("lang") or course.lang)
    before = max(0, min(request.args.get("before", sys.maxsize, int), sys.maxsize))
    newest = messages.newest_threads(course.id, before, team)
    pressing = messages.pressing_threads(course.id, team) if "before" not in request.args else []
    threads = {message.id: message for message in (*newest, *pressing)}
    shown = [*threads.values(), *messages.replies(course.id, threads, team)]
    chat().is_read(course.id, lang, shown)
    routes = ready.routes if (ready := engine_state().ready) else ()
    ends = {end for route in routes for end in (route.source, route.target)}
    return jsonify(
        mode=messages.mode_of(course.id),
        messages=msgspec.to_builtins(shown),
        first=newest[-1].id if len(newest) == messages.THREADS else 0,
        languages=sorted({*ends, *LOCALES, course.lang, lang}),
        sources=sorted({route.source for route in routes if route.target == lang}),
        translating=not engine_state().outage,
    )


def add_message(course: Course, author: Author) -> Response:
    form, team = request.form, author != "student"
    text = typed_line(form["text"], _("A message"), LONGEST_ANSWER if team else LONGEST_MESSAGE)
    lang = language_code(form["lang"])
    if not team:
        _limit_rate(course)
    # People often write in English, or in the lecture's language, whatever they have chosen to read.
    lang = off_loop(written_in, text, lang, (course.lang, "en"))
    parent = message_of(course, form.get("parent", 0, int), team) if form.get("parent") else None
    if parent and parent.parent_id:
        parent = message_of(course, parent.parent_id, team)
    if parent and not team and len(messages.replies(course.id, [parent.id], team=False)) >= MOST_REPLIES:
        raise AudimaxError(_("This message has enough replies. Write a new one."))
    is_shown = team or messages.mode_of(course.id) == "open"
    message_id = messages.add(
        course.id,
        parent_id=parent and parent.id,
        author=author,
        lang=lang,
        text=text,
        state="shown" if is_shown else "waiting",
        question=not team and not parent and form.get("question") == "true",
    )
    if is_shown:
        chat().changed(course.id, [message_id], is_new=True)
    if team and parent and parent.state != "hidden":  # an answer approves its question
        change_message(course, parent, state="shown", answered=parent.question)
    return jsonify(messages=msgspec.to_builtins(messages.by_ids(course.id, [message_id], team=True)))


def change_message(course: Course, message: Message, **values: object) -> None:
    messages.change(message.id, **values)
    thread = messages.replies(course.id, [message.id], team=False)
    approved = (message.state, values.get("state")) == ("waiting", "shown")
    chat().changed(course.id, [message.id, *(reply.id for reply in thread)], is_new=approved)


def message_of(course: Course, message_id: int, team: bool) -> Message:
    for message in messages.by_ids(course.id, [message_id], team):
        return message
    raise AudimaxError(_("That message is no longer there."))


def _open_course(course_id: int) -> Course:
    course = readable_course(course_id)
    if messages.mode_of(course_id) == "off":
        raise AudimaxError(_("The chat is off."))
    return course


def _limit_rate(course: Course) -> None:
    if not all(limiter.limiter.hit(limit, pseudonym("messages")) for limit in OWN_MESSAGES):
        raise AudimaxError(_("You are writing too fast. Wait a minute, then send it again."))
    if not all(limiter.limiter.hit(limit, "chat", str(course.id)) for limit in COURSE_MESSAGES):
        raise AudimaxError(_("The chat is too busy. Send it again later."))
