"""The editor, where a course's team corrects and cuts a lecture, live or later."""

import itertools
import re
from typing import Any

from flask import Blueprint, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus.access import team_course
from app.campus.accounts.roles import acting_user
from app.campus.terms import store
from app.core.context import db
from app.core.engine_state import engine_state
from app.core.events import publish
from app.core.forms import read_form
from app.core.i18n import _, format_moment, language_name
from app.features.editing import cut_requests, cuts, flags
from app.features.editing.access import editable_lecture, may_cut
from app.features.editing.corrections import Conflict, correct
from app.features.editing.overview import editable_lectures
from app.lectures import erasure
from app.lectures.audio import audio_store
from app.lectures.lines import Lines, is_cut
from app.lectures.records import Lecture
from app.lectures.translations import translations
from engine.caption import Caption
from engine.errors import AudimaxError
from engine.languages import language_code

blueprint = Blueprint("edit", __name__, url_prefix="/teach/<int:course_id>/edit")

CLOCK = re.compile(r"(?:(\d{1,2})[:.])?(\d{1,4})[:.]([0-5]\d)")


class Correction(Struct):
    lang: str
    text: str
    seen: str


class Dismissal(Struct):
    lang: str


class NewTerm(Struct):
    text: str
    lang: str
    into: str = ""
    translation: str = ""


class Passage(Struct):
    """The lines `first` to `last`, or else the times `start` to `end`."""

    first: int | None = None
    last: int | None = None
    start: str = ""
    end: str = ""
    requests: str = ""
    """The ids of requests that name no line, and that the lecturer says it answers."""


class Refusal(Struct):
    reason: str


@blueprint.get("")
def lectures(course_id: int) -> str:
    course = team_course(course_id)
    return render_template("editing/lectures.html", course=course, rows=editable_lectures(course_id))


@blueprint.get("/waiting")
def waiting(course_id: int) -> str:
    """For the console, which stays open for the whole lecture."""
    return render_template("editing/waiting.html", course=team_course(course_id))


@blueprint.get("/<int:lecture_id>")
def editor(course_id: int, lecture_id: int) -> str:
    lecture = editable_lecture(course_id, lecture_id)
    return render_template(
        "editing/editor.html",
        course=team_course(course_id),
        lecture=lecture,
        may_cut=may_cut(acting_user(), lecture),
        has_audio=audio_store().has(lecture_id),
    )


@blueprint.get("/<int:lecture_id>/lines")
def lines(course_id: int, lecture_id: int) -> ResponseReturnValue:
    """What has changed since the `cursor` and the `stamp` of the last answer."""
    stored = Lines(lecture := editable_lecture(course_id, lecture_id))
    lang = language_code(typed) if (typed := request.args.get("lang")) else None
    cursor, ids = stored.changed_since(request.args.get("cursor", ""), lang)
    has_news = ids is None or bool(ids)
    if has_news and lang and stored.archived:
        translations().want(lecture, lang)
    by_line = itertools.groupby(stored.read(ids, [lang] if lang else ()), lambda line: line.id)
    stamp = flags.stamp(lecture)
    return jsonify(
        cursor=cursor,
        whole=ids is None,
        rows=[row for _id, versions in by_line if (row := _row(*versions))],
        stamp=stamp,
        flags=None if stamp == request.args.get("stamp") else flags.open_flags(stored),
        requests=_requests(lecture) if may_cut(acting_user(), lecture) else [],
        languages=_languages(stored) if has_news else [],
        running=lecture.state != "ended",
        playable=lecture.state == "ended" and audio_store().path(lecture_id).exists(),
        cuts=[(c.start_s, c.end_s) for c in erasure.recorded_cuts(db(), lecture_id) if c.end_s > c.start_s],
    )


@blueprint.post("/<int:lecture_id>/lines/<int:line_id>")
def save(course_id: int, lecture_id: int, line_id: int) -> ResponseReturnValue:
    stored, form = Lines(editable_lecture(course_id, lecture_id)), read_form(Correction)
    lang = language_code(form.lang)
    try:
        renewed = [_version(line) for line in correct(stored, line_id, lang, form.text, form.seen)]
    except Conflict as conflict:
        return jsonify(error=str(conflict), current=conflict.current), 409
    return _version(stored.versions(line_id)[lang]) | ({"renewed": renewed} if renewed else {})


@blueprint.post("/<int:lecture_id>/lines/<int:line_id>/dismiss")
def dismiss(course_id: int, lecture_id: int, line_id: int) -> ResponseReturnValue:
    flags.settle(editable_lecture(course_id, lecture_id), line_id, read_form(Dismissal).lang, "dismissed")
    return {}


@blueprint.post("/<int:lecture_id>/terms")
def add_term(course_id: int, lecture_id: int) -> ResponseReturnValue:
    editable_lecture(course_id, lecture_id)
    form = read_form(NewTerm)
    fixed = {language_code(form.into): form.translation} if form.translation else {}
    term = store.typed_term(form.text, language_code(form.lang), fixed, keep=False)
    store.add(db(), course_id, [term])
    publish(store.GlossaryChanged(course_id))
    return {"message": _("%(term)s is in the glossary.", term=term.text)}


@blueprint.route("/<int:lecture_id>/cut", methods=["GET", "POST"])
def cut(course_id: int, lecture_id: int) -> ResponseReturnValue:
    """GET only says what would go."""
    stored, linked = Lines(editable_lecture(course_id, lecture_id, to_cut=True)), request.args
    if request.method == "POST":
        passage = read_form(Passage)
    else:
        first, last = linked.get("first", type=int), linked.get("last", type=int)
        passage = Passage(first, last, linked.get("start", ""), linked.get("end", ""))
    if passage.first is not None and passage.last is not None:
        planned = cuts.cut_of_lines(stored, passage.first, passage.last)
    else:
        planned = cuts.cut_of_time(stored, _typed_seconds(passage.start), _typed_seconds(passage.end))
    if request.method == "POST":
        erasure.cut(stored.lecture, planned)
        cut_requests.accept(stored.lecture, {int(each) for each in re.findall(r"\d{1,18}", passage.requests)})
    return {
        "first": planned.first_line,
        "last": planned.last_line,
        "start": planned.start_s,
        "end": planned.end_s,
    }


@blueprint.post("/<int:lecture_id>/requests/<int:request_id>/close")
def close(course_id: int, lecture_id: int, request_id: int) -> ResponseReturnValue:
    """For a request whose passage an earlier cut has taken."""
    if not cut_requests.accept(editable_lecture(course_id, lecture_id, to_cut=True), [request_id]):
        raise AudimaxError(_("This passage has not been cut."))
    return {}


@blueprint.post("/<int:lecture_id>/requests/<int:request_id>/decline")
def decline(course_id: int, lecture_id: int, request_id: int) -> ResponseReturnValue:
    lecture = editable_lecture(course_id, lecture_id, to_cut=True)
    cut_requests.decline(lecture, request_id, read_form(Refusal).reason)
    return {}


def _row(spoken: Caption, translated: Caption | None = None) -> dict[str, Any] | None:
    if spoken.source or not (spoken.text or spoken.mark or is_cut(spoken)):
        return None
    return {
        "id": spoken.id,
        "start": spoken.start,
        "end": spoken.end,
        "mark": spoken.mark,
        "cut": is_cut(spoken),
        "spoken": _version(spoken),
        "translated": translated and _version(translated),
    }


def _version(line: Caption) -> dict[str, Any]:
    return {"lang": line.lang, "text": line.text, "machine": line.machine}


def _requests(lecture: Lecture) -> list[dict[str, Any]]:
    return [
        {
            "id": each.id,
            "line": each.line_id,
            "asked": format_moment(each.asked_at),
            "message": cut_requests.message(lecture, each.id),
        }
        for each in cut_requests.open_requests(lecture.id)
    ]


def _languages(stored: Lines) -> list[tuple[str, str]]:
    """The archive translates on demand. A running lecture has the languages that somebody has read."""
    offered = engine_state().targets(stored.lecture.lang) if stored.archived else []
    return sorted(
        ((code, language_name(code)) for code in {*offered, *stored.languages()}), key=lambda e: e[1]
    )


def _typed_seconds(text: str) -> int:
    if not (match := CLOCK.fullmatch(text.strip())):
        raise AudimaxError(_("%(text)s is not a time such as 12:30 or 1:02:30.", text=repr(text[:40])))
    hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds
