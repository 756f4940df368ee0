"""Whether a lecture's lines may be shown in rating tasks. Only its speaker can allow that."""

from flask import Blueprint, abort, flash, render_template
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus.access import managed_course
from app.campus.accounts.roles import acting_user
from app.campus.courses import Course
from app.core.context import db, now
from app.core.database import scrub
from app.core.forms import read_form
from app.core.i18n import _
from app.core.pages import found, go_back
from app.lectures.records import Lecture, get_lecture
from engine.errors import AudimaxError

blueprint = Blueprint(
    "rating_permission", __name__, url_prefix="/teach/<int:course_id>/lectures/<int:lecture_id>/rating"
)


class Permission(Struct):
    allow: str = "no"


@blueprint.get("")
def page(course_id: int, lecture_id: int) -> str:
    course, lecture = _managed(course_id, lecture_id)
    permission = next(db().query("SELECT * FROM rating_permissions WHERE lecture_id = ?", [lecture_id]), None)
    sql = "SELECT count(DISTINCT line) FROM rating_items WHERE lecture_id = ?"
    return render_template(
        "quality/permission.html",
        course=course,
        lecture=lecture,
        permission=permission,
        lines_in_use=db().execute(sql, [lecture_id]).fetchone()[0],
    )


@blueprint.post("")
def choose(course_id: int, lecture_id: int) -> ResponseReturnValue:
    _course, lecture = _managed(course_id, lecture_id)
    if read_form(Permission).allow != "yes":
        db().execute("DELETE FROM rating_permissions WHERE lecture_id = ?", [lecture_id])
        scrub(db())
    elif lecture.user_id == acting_user().id:
        db().execute("INSERT OR IGNORE INTO rating_permissions VALUES (?, ?)", [lecture_id, now()])
    else:
        raise AudimaxError(_("Only the lecturer who spoke can allow this."))
    flash(_("Saved."))
    return go_back()


def _managed(course_id: int, lecture_id: int) -> tuple[Course, Lecture]:
    course, lecture = managed_course(course_id), found(get_lecture(db(), lecture_id))
    if not (lecture.course_id == course_id and lecture.state == "ended" and lecture.keep_text):
        abort(404)
    return course, lecture
