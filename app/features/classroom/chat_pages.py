"""The chat as students use it: anonymously, whoever is signed in."""

import sys
from typing import Literal

import msgspec
from flask import Blueprint, Response, abort, jsonify, request
from limits import parse_many
from msgspec import Struct

from app.campus.access import readable_course
from app.campus.courses import Course
from app.core.context import off_loop, service
from app.core.engine_state import engine_state
from app.core.forms import read_form
from app.core.i18n import LOCALES, _
from app.core.security import limiter
from app.core.typed import typed_line
from app.features.classroom import messages
from app.features.classroom.chat import chat
from app.features.classroom.messages import Author, Message
from app.features.classroom.pseudonyms import pseudonym
from app.features.classroom.translations import Translations
from engine.errors import AudimaxError
from engine.languages import language_code

blueprint = Blueprint("chat", __name__, url_prefix="/c/<int:course_id>/chat")

LONGEST_MESSAGE, LONGEST_ANSWER = 500, 2_000
MOST_REPLIES = 20
OWN_MESSAGES, COURSE_MESSAGES = parse_many("5/minute"), parse_many("60/minute; 2000/day")
OWN_VOTES = parse_many("30/minute")
MOST_ASKED = 100


class MessageForm(Struct):
    text: str
    parent: int | None = None
    question: Literal["true", "false"] = "false"


class VoteForm(Struct):
    up: Literal["true", "false"]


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
    messages.vote(message.id, pseudonym(f"vote/{message.id}"), read_form(VoteForm).up == "true")
    chat().voted(course_id, message.id)
    return jsonify(messages=msgspec.to_builtins(messages.by_ids(course_id, [message.id], team=False)))


def listing(course: Course, team: bool) -> Response:
    """The newest threads with the pressing ones, or those `before` an id. `first` says where to go on.

    With `id`s, only those messages: a page asks for them until it has their translations.
    """
    lang = language_code(request.args.get("lang") or course.lang)
    if ids := request.args.getlist("id", int)[:MOST_ASKED]:
        return _in_language(course, lang, messages.by_ids(course.id, ids, team))
    before = max(0, min(request.args.get("before", sys.maxsize, int), sys.maxsize))
    newest = messages.newest_threads(course.id, before, team)
    pressing = messages.pressing_threads(course.id, team) if "before" not in request.args else []
    threads = {message.id: message for message in (*newest, *pressing)}
    routes = ready.routes if (ready := engine_state().ready) else ()
    ends = {end for route in routes for end in (route.source, route.target)}
    return _in_language(
        course,
        lang,
        [*threads.values(), *messages.replies(course.id, threads, team)],
        mode=messages.mode_of(course.id),
        first=newest[-1].id if len(newest) == messages.THREADS else 0,
        waiting=[] if team else messages.waiting_ids(course.id),
        languages=sorted({*ends, *LOCALES, course.lang, lang}),
        sources=sorted({route.source for route in routes if route.target == lang}),
    )


def add_message(course: Course, author: Author) -> Response:
    form, team = read_form(MessageForm), author != "student"
    text = typed_line(form.text, _("A message"), LONGEST_ANSWER if team else LONGEST_MESSAGE)
    if not team:
        _limit_rate(course)
    lang = off_loop(messages.language_of, text, course.lang)
    addressed = message_of(course, form.parent, team) if form.parent else None
    thread_id = addressed and (addressed.parent_id or addressed.id)
    if thread_id and not team and len(messages.replies(course.id, [thread_id], team=False)) >= MOST_REPLIES:
        raise AudimaxError(_("This message has enough replies. Write a new one."))
    is_shown = team or messages.mode_of(course.id) == "open"
    message_id = messages.add(
        course.id,
        parent_id=thread_id,
        author=author,
        lang=lang,
        text=text,
        state="shown" if is_shown else "waiting",
        question=not team and not addressed and form.question == "true",
    )
    if is_shown:
        chat().changed(course.id, [message_id], is_new=True)
    if team and addressed and addressed.state != "hidden":  # an answer approves what it answers
        change_message(course, addressed, state="shown", answered=addressed.question)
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


def _in_language(course: Course, lang: str, shown: list[Message], **more: object) -> Response:
    translated = service(Translations).added_to(shown, course.id, lang)
    return jsonify(messages=msgspec.to_builtins(translated), translating=not engine_state().outage, **more)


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
