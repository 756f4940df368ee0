"""The student's tap, and what the course's own lecturers see of it afterwards."""

import sys

from flask import Blueprint, Response, abort, jsonify, render_template

from app.campus.access import managed_course, readable_course
from app.campus.accounts.roles import acting_user
from app.campus.courses import Course
from app.core.context import db
from app.core.i18n import _
from app.core.pages import found
from app.core.security import limiter
from app.features.classroom import lost
from app.features.classroom.pseudonyms import pseudonym
from app.lectures.log import live_log
from app.lectures.records import Lecture, get_lecture
from app.lectures.transcript import kept_lines
from app.live.sessions import sessions
from engine.caption import Caption
from engine.errors import AudimaxError

blueprint = Blueprint("lost", __name__)


@blueprint.post("/c/<int:course_id>/lost")
@limiter.limit("3000/minute")
def tap(course_id: int) -> Response:
    if (session := sessions().running(readable_course(course_id).id)) is None:
        raise AudimaxError(_("No lecture is running."))
    return jsonify(again_in=lost.lost().tap(session, pseudonym(f"lost/{session.lecture.id}")))


@blueprint.get("/teach/<int:course_id>/lost")
@blueprint.get("/teach/<int:course_id>/lost/<int:lecture_id>")
def report(course_id: int, lecture_id: int | None = None) -> str:
    course = _own_course(course_id)
    sql = """SELECT l.id, l.started_at, count(*) AS taps FROM lectures l
             JOIN lost_taps t ON t.lecture_id = l.id
             WHERE l.course_id = ? GROUP BY l.id ORDER BY l.started_at DESC"""
    lectures = list(db().query(sql, [course_id]))
    lecture_id = lecture_id or next((row["id"] for row in lectures), None)
    lecture = found(get_lecture(db(), lecture_id)) if lecture_id else None
    if lecture and lecture.course_id != course_id:
        abort(404)
    lines = [line for line in _lines(lecture) if line.text] if lecture else []
    passages = [
        (passage, [line for line in lines if line.end > passage.start and line.start <= passage.end])
        for passage in lost.passages(lost.taps_of(lecture.id) if lecture else [])
    ]
    return render_template(
        "classroom/lost.html", course=course, lectures=lectures, lecture=lecture, passages=passages
    )


def _own_course(course_id: int) -> Course:
    course = managed_course(course_id)
    if not lost.is_own_lecturer(course_id, acting_user().id):
        abort(403)
    return course


def _lines(lecture: Lecture) -> list[Caption]:
    if sessions().get(lecture.id):
        return [entry.caption for entry in live_log().lines(lecture.id, None, 0, sys.maxsize)]
    return list(kept_lines(db(), lecture.id, languages=(), words=False))
