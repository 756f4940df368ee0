"""Which lectures a reader may see. The rule itself is the course's."""

from flask import abort

from app.accounts.roles import signed_in_user
from app.context import db
from app.live.lectures import Lecture, get_lecture
from app.pages import found
from app.timetable import access, courses
from app.timetable.courses import Course


def readable_lecture(course_id: int, lecture_id: int) -> tuple[Course, Lecture]:
    course = access.readable_course(course_id)
    return course, kept_lecture(course, lecture_id)


def kept_lecture(course: Course, lecture_id: int) -> Lecture:
    lecture = found(get_lecture(db(), lecture_id))
    if lecture.course_id != course.id or not lecture.is_kept:
        abort(404)
    return lecture


def own_courses() -> list[Course]:
    """Those that this reader has joined or teaches, and may read now."""
    known = access.remembered_courses()
    if user := signed_in_user():
        sql = "SELECT DISTINCT course_id FROM bookings WHERE substitute_id = ?"
        stood_in = (courses.get_course(db(), course_id) for (course_id,) in db().execute(sql, [user.id]))
        known += [*courses.courses_of(db(), user.id), *filter(None, stood_in)]
    return [course for course in dict.fromkeys(known) if access.may_read(course)]


def readable_course_ids() -> set[int]:
    """The courses for which `may_read` holds, without asking it of each course on the campus."""
    user = signed_in_user()
    sql = "SELECT id FROM courses WHERE access = 'public' OR ?"
    open_ones = db().execute(sql, [bool(user and user.role == "administrator")])
    return {course_id for (course_id,) in open_ones} | {course.id for course in own_courses()}
