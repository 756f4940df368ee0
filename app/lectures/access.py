"""Which lectures a reader may see. The rule itself is the course's."""

from flask import abort

from app.campus import access
from app.campus.courses import Course
from app.core.context import db
from app.core.pages import found
from app.lectures.records import Lecture, get_lecture


def readable_lecture(course_id: int, lecture_id: int) -> tuple[Course, Lecture]:
    course = access.readable_course(course_id)
    return course, kept_lecture(course, lecture_id)


def kept_lecture(course: Course, lecture_id: int) -> Lecture:
    lecture = found(get_lecture(db(), lecture_id))
    if lecture.course_id != course.id or not lecture.is_kept:
        abort(404)
    return lecture
