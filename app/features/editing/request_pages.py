"""Asking for a cut. It needs neither an account nor the course's code, and shows none of a lecture's text."""

from datetime import date, datetime, time, timedelta

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct
from rapidfuzz import fuzz, utils

from app.campus.access import may_read
from app.campus.courses import Course, get_course
from app.core.context import db, now, settings
from app.core.database import fetch_all
from app.core.forms import read_form
from app.core.i18n import _, local_time
from app.core.pages import found
from app.core.security import limiter
from app.features.editing import cut_requests
from app.lectures.lines import is_stored
from app.lectures.records import Lecture, get_lecture
from engine.errors import AudimaxError

blueprint = Blueprint("cut_requests", __name__, url_prefix="/cut-requests")

TITLE_LIKENESS = 85


class Asking(Struct):
    message: str = ""


class Held(Struct, frozen=True):
    lecture: Lecture
    course: Course
    hall: str | None


@blueprint.get("")
@limiter.limit("120/minute")
def find() -> str:
    day, title = _typed_day(request.args.get("day")), request.args.get("title", "").strip()[:200]
    start, end = (datetime.combine(day + timedelta(n), time(), settings().timezone) for n in (0, 1))
    sql = "SELECT * FROM lectures WHERE started_at >= ? AND started_at < ? ORDER BY started_at"
    lectures = fetch_all(db(), Lecture, sql, [start.timestamp(), end.timestamp()])
    held = [each for lecture in lectures if is_stored(lecture) and _is_known(each := _held(lecture), title)]
    return render_template("editing/find_lecture.html", day=day, title=title, held=held)


@blueprint.route("/new/<int:lecture_id>", methods=["GET", "POST"])
@limiter.limit("60/hour", methods=["POST"])
@limiter.limit("120/minute")
def new(lecture_id: int) -> ResponseReturnValue:
    held, title = _held(found(get_lecture(db(), lecture_id))), request.args.get("title", "")[:200]
    found(held if _is_known(held, title) else None)
    line_id = request.args.get("line", type=int)
    line_id = line_id if line_id is not None and 0 <= line_id < 2**31 else None
    error, stored = None, is_stored(held.lecture)
    if request.method == "POST" and stored:
        try:
            receipt = cut_requests.ask(held.lecture, line_id, read_form(Asking).message)
            return redirect(url_for(".receipt", receipt=receipt), 303)
        except AudimaxError as refusal:
            error = str(refusal)
    page = render_template("editing/new_request.html", held=held, line_id=line_id, stored=stored, error=error)
    return page, 400 if error else 200


@blueprint.get("/answer/<receipt>")
def receipt(receipt: str) -> str:
    """A request goes when its lecture is deleted, so an unknown one is no error."""
    asked = cut_requests.by_receipt(receipt)
    lecture = asked and get_lecture(db(), asked.lecture_id)
    if not (asked and lecture and is_stored(lecture)):
        return render_template("editing/receipt.html", asked=None)
    reason = cut_requests.message(lecture, asked.id) if asked.state == "declined" else None
    return render_template("editing/receipt.html", asked=asked, held=_held(lecture), reason=reason)


def _held(lecture: Lecture) -> Held:
    hall = db().execute("SELECT name FROM halls WHERE id = ?", [lecture.hall_id]).fetchone()
    return Held(lecture, found(get_course(db(), lecture.course_id)), hall and hall[0])


def _is_known(held: Held, title: str) -> bool:
    """What is on in a hall is public. Any other course must be open to the visitor, or named by them."""
    named = fuzz.ratio(title, held.course.title, processor=utils.default_process) >= TITLE_LIKENESS
    return held.hall is not None or (bool(title) and named) or may_read(held.course)


def _typed_day(text: str | None) -> date:
    try:
        day = date.fromisoformat(text) if text else local_time(now()).date()
    except ValueError:
        raise AudimaxError(_("%(text)s is not a date.", text=repr(str(text)[:40]))) from None
    return min(max(day, date(1970, 1, 2)), date(9998, 1, 1))
