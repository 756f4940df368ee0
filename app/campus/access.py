"""Who may read a course and who may run it. Every page, socket and file of a course asks here."""

from collections.abc import Callable
from typing import Literal

from flask import abort, make_response, render_template, session
from msgspec import Struct

from app.campus import courses
from app.campus.accounts import sign_ins
from app.campus.accounts.roles import TEACHING, signed_in_user, to_sign_in
from app.campus.accounts.users import User
from app.campus.codes import remembered_codes, remembered_courses
from app.campus.courses import Access, Course
from app.core.context import db, now
from app.core.pages import found

Standing = Literal["lecturer", "substitute", "assistant"]

SUBSTITUTE_GRACE_S = 3 * 3600


class Visitor(Struct, frozen=True):
    """What somebody has shown at a course's door. A socket keeps it, so that it can be checked again."""

    code: str | None = None
    passed_campus: bool = False
    """Students who pass the campus's sign-in get this one flag in their session, and no account."""
    sign_in: int = 0


def visitor_of(course: Course, code: str | None = None) -> Visitor:
    """Of this request. `code` is one that it has shown in another way than by its cookie."""
    user, has_code = signed_in_user(), course.code in (code, *remembered_codes())
    return Visitor(course.code if has_code else None, _passed_campus(), user.sign_in if user else 0)


def standing(user: User | None, course_id: int) -> Standing | None:
    """What somebody is to a course."""
    return _standings(user)(course_id)


def may_speak(user: User | None, course_id: int) -> bool:
    return standing(user, course_id) in ("lecturer", "substitute")


def may_read(course: Course, visitor: Visitor | None = None) -> bool:
    """By default, whether this request may."""
    visitor = visitor or visitor_of(course)
    user = sign_ins.user_by_sign_in(visitor.sign_in)
    is_member = visitor.passed_campus or user is not None
    return _admits(course.access, visitor.code == course.code, is_member, standing(user, course.id))


def readable_course_ids() -> set[int]:
    user, codes = signed_in_user(), set(remembered_codes())
    is_member, standing_in = _passed_campus() or user is not None, _standings(user)
    return {
        course_id
        for course_id, access, code in db().execute("SELECT id, access, code FROM courses")
        if _admits(access, code in codes, is_member, standing_in(course_id))
    }


def own_courses() -> list[Course]:
    """Those that this reader has joined or teaches, and may read now."""
    user = signed_in_user()
    taught = (courses.get_course(db(), course_id) for course_id in (_places(user) if user else ()))
    return [each for each in dict.fromkeys([*remembered_courses(), *taught]) if each and may_read(each)]


def readable_course(course_id: int) -> Course:
    """The course, or else an answer that asks for its code or for the campus's sign-in."""
    course = found(courses.get_course(db(), course_id))
    if not may_read(course):
        has_code = course.code in remembered_codes()
        abort(to_sign_in() if has_code else make_response(render_template("campus/join.html"), 403))
    return course


def managed_course(course_id: int, *allowed: Standing) -> Course:
    """The course, if the signed-in user is one of `allowed` to it: by default, its lecturer."""
    if signed_in_user() is None:
        abort(to_sign_in())
    if standing(signed_in_user(), course_id) not in (allowed or ("lecturer",)):
        abort(403)
    return found(courses.get_course(db(), course_id))


def team_course(course_id: int) -> Course:
    return managed_course(course_id, "lecturer", "substitute", "assistant")


def _admits(access: Access, has_code: bool, is_member: bool, held: Standing | None) -> bool:
    return access == "public" or held is not None or (has_code and (access == "code" or is_member))


def _passed_campus() -> bool:
    return session.get("campus") is True


def _standings(user: User | None) -> Callable[[int], Standing | None]:
    """An administrator counts as a lecturer of all courses."""
    if user is None or not user.active or user.role not in TEACHING:
        return lambda _course_id: None
    return (lambda _course_id: "lecturer") if user.role == "administrator" else _places(user).get


def _places(user: User) -> dict[int, Standing]:
    """By course. Of two places the later one counts."""
    sql = """SELECT course_id, role FROM course_members WHERE user_id = ?1 AND role = 'assistant'
             UNION ALL SELECT course_id, 'substitute' FROM bookings
                 WHERE substitute_id = ?1 AND ends_at > ?2 AND NOT cancelled
             UNION ALL SELECT course_id, role FROM course_members WHERE user_id = ?1 AND role = 'lecturer'"""
    return dict(db().execute(sql, [user.id, now() - SUBSTITUTE_GRACE_S]))
