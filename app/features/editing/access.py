"""Who may correct a lecture, and who may cut it. A substitute may do both to their own lecture."""

from flask import abort

from app.campus.access import standing, team_course
from app.campus.accounts.roles import acting_user
from app.campus.accounts.users import User
from app.campus.courses import Course
from app.core.context import db
from app.core.pages import found
from app.lectures.lines import is_stored
from app.lectures.records import Lecture, get_lecture


def may_cut(user: User | None, lecture: Lecture) -> bool:
    held = standing(user, lecture.course_id)
    return held == "lecturer" or bool(user and held and lecture.user_id == user.id)


def may_correct(user: User | None, lecture: Lecture) -> bool:
    return may_cut(user, lecture) or standing(user, lecture.course_id) == "assistant"


def lecture_of(course: Course, lecture_id: int) -> Lecture:
    lecture = found(get_lecture(db(), lecture_id))
    return lecture if lecture.course_id == course.id else abort(404)


def editable_lecture(course_id: int, lecture_id: int, to_cut: bool = False) -> Lecture:
    lecture = lecture_of(team_course(course_id), lecture_id)
    if not (may_cut if to_cut else may_correct)(acting_user(), lecture):
        abort(403)
    return lecture if is_stored(lecture) else abort(404)
