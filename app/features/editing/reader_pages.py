"""What readers send about a line, and the page of their notes."""

import hashlib

from flask import Blueprint, render_template, session
from flask.typing import ResponseReturnValue
from limits import parse
from msgspec import Struct

from app.campus.access import readable_course
from app.core.forms import read_form
from app.core.i18n import _
from app.core.security import limiter
from app.features.editing import flags
from app.features.editing.access import lecture_of
from app.features.editing.wording import typed_wording
from app.lectures.lines import Lines, changes
from engine.errors import AudimaxError

blueprint = Blueprint("lines", __name__)

ONCE = parse("1/hour")


class Flag(Struct):
    lang: str
    suggestion: str | None = None


def _browser() -> str:
    """Tells browsers apart for the limits, which are held in memory only."""
    return hashlib.sha256(session.get("csrf_token", "").encode()).hexdigest()[:16]


@blueprint.post("/c/<int:course_id>/lectures/<int:lecture_id>/lines/<int:line_id>/flag")
@limiter.limit("20/minute", key_func=_browser)
@limiter.limit("3000/minute")
def flag(course_id: int, lecture_id: int, line_id: int) -> ResponseReturnValue:
    lecture, form = lecture_of(readable_course(course_id), lecture_id), read_form(Flag)
    line = Lines(lecture).versions(line_id).get(form.lang)
    if line is None:
        raise AudimaxError(_("This line is not finished yet, or no longer stored."))

    def is_new(*what: str) -> bool:
        key = hashlib.sha256(repr((_browser(), lecture_id, line_id, line.lang, line.text, what)).encode())
        return limiter.limiter.hit(ONCE, "flag", key.hexdigest())

    if (typed := form.suggestion) is not None:
        flags.suggest(lecture, line, text := typed_wording(typed), count=int(is_new(text)))
    if (counts := is_new()) or typed is not None:
        flags.flag(lecture, line, count=int(counts))
    return {}


@blueprint.get("/c/<int:course_id>/lectures/<int:lecture_id>/edits")
def edits(course_id: int, lecture_id: int) -> ResponseReturnValue:
    return changes(Lines(lecture_of(readable_course(course_id), lecture_id)))


@blueprint.get("/notes")
def notes() -> str:
    return render_template("editing/notes.html")
