"""The archive's front page: search, and the courses that have kept lectures."""

import json

from flask import Blueprint, render_template, request

from app.campus import access, courses
from app.campus.access import own_courses, readable_course_ids
from app.core.context import db
from app.core.events import publish
from app.core.security import limiter
from app.features.archive.query import parse
from app.features.archive.search import search, search_lecture
from app.lectures.access import readable_lecture
from app.lectures.events import ArchiveUsed
from app.lectures.records import IS_KEPT

blueprint = Blueprint("search", __name__)

MOST_COURSES_LISTED = 300


@blueprint.get("/archive")
@limiter.limit("1200/minute")
def page() -> str:
    course_id, lecture_id, after = (_row_id(name) for name in ("course", "lecture", "after"))
    course = access.readable_course(course_id) if course_id else None
    course_ids = {course.id} if course else readable_course_ids()
    typed = request.args.get("q", "").strip()
    shown = {"typed": typed, "course": course}
    if (query := parse(typed)) is None:
        return render_template("archive/search.html", **shown, listed=_with_lectures(course_ids))
    if course and lecture_id:
        results = search_lecture(db(), query, readable_lecture(course.id, lecture_id)[1])
    else:
        results = search(db(), query, course_ids, after)
    if not (after or lecture_id):
        publish(ArchiveUsed(course_id, "search"))
    of = {each.lecture.course_id: courses.get_course(db(), each.lecture.course_id) for each in results.found}
    return render_template("archive/search.html", **shown, query=query, results=results, courses=of)


def _row_id(name: str) -> int | None:
    number = request.args.get(name, 0, int)
    return number if 0 < number < 2**63 else None


def _with_lectures(course_ids: set[int]) -> list[dict[str, object]]:
    """The reader's own courses first, then the others by their newest lecture."""
    sql = f"""SELECT c.id, c.title, count(*) AS count, max(started_at) AS newest
              FROM lectures l JOIN courses c ON c.id = l.course_id
              WHERE course_id IN (SELECT value FROM json_each(?)) AND {IS_KEPT} GROUP BY course_id
              ORDER BY c.id IN (SELECT value FROM json_each(?)) DESC, newest DESC LIMIT ?"""
    own = [course.id for course in own_courses()]
    return list(db().query(sql, [json.dumps(list(course_ids)), json.dumps(own), MOST_COURSES_LISTED]))
