"""Who may read a course and who may run it. Every page, socket and file of a course asks here."""

from typing import Literal

from flask import abort, current_app, make_response, render_template, request
from itsdangerous import BadData, URLSafeSerializer
from limits import parse
from werkzeug.wrappers import Response

from app.accounts.roles import TEACHING, is_campus_member, signed_in_user, to_sign_in
from app.accounts.users import User
from app.context import db, now
from app.pages import found, remember
from app.security import limiter, visitor_key
from app.timetable import courses
from app.timetable.courses import Course

Standing = Literal["lecturer", "substitute", "assistant"]

CODES_COOKIE = "courses"
MOST_REMEMBERED = 100
SUBSTITUTE_GRACE_S = 3 * 3600
WRONG_CODES = parse("2000/5 minutes")
"""Enough for a hall that mistypes twice. At this rate, hitting one of 1,400 courses takes two years."""
ONCE = parse("1/5 minutes")


def course_for_code(typed: str) -> Course | None:
    """For codes that visitors bring. Only guesses count: an outdated QR code is one, however many scan it."""
    code, address = courses.plain_code(typed), visitor_key()
    if len(code) != courses.CODE_LENGTH:
        return None
    if not limiter.limiter.test(WRONG_CODES, "codes", address) and code not in remembered_codes():
        abort(429, retry_after=WRONG_CODES.get_expiry())
    course = courses.course_by_code(db(), code)
    if course is None and limiter.limiter.hit(ONCE, "code", address, code):
        limiter.limiter.hit(WRONG_CODES, "codes", address)
    return course


def remembered_codes() -> list[str]:
    """The cookie is signed, or it would be a way to try codes past the rate limit."""
    try:
        return list(_signer().loads(request.cookies.get(CODES_COOKIE, "")))
    except BadData:
        return []


def remember_course(response: Response, course: Course) -> Response:
    codes = [course.code, *(code for code in remembered_codes() if code != course.code)]
    return remember(response, CODES_COOKIE, _signer().dumps(codes[:MOST_REMEMBERED]))


def forget_course(response: Response, course: Course) -> Response:
    codes = [code for code in remembered_codes() if code != course.code]
    return remember(response, CODES_COOKIE, _signer().dumps(codes))


def remembered_courses() -> list[Course]:
    return [course for code in remembered_codes() if (course := courses.course_by_code(db(), code))]


def standing(user: User | None, course_id: int) -> Standing | None:
    """What somebody is to a course. An administrator counts as a lecturer of all."""
    if user is None or user.role not in TEACHING:
        return None
    role = courses.member_role(db(), course_id, user.id)
    if user.role == "administrator" or role == "lecturer":
        return "lecturer"
    sql = "SELECT 1 FROM bookings WHERE substitute_id = ? AND course_id = ? AND ends_at > ? AND NOT cancelled"
    if db().execute(sql, [user.id, course_id, now() - SUBSTITUTE_GRACE_S]).fetchone():
        return "substitute"
    return role


def may_read(course: Course) -> bool:
    if course.access == "public":
        return True
    if course.code in remembered_codes() and (course.access == "code" or is_campus_member()):
        return True
    return standing(signed_in_user(), course.id) is not None


def readable_course(course_id: int) -> Course:
    """The course, or else an answer that asks for its code or for the campus's sign-in."""
    course = found(courses.get_course(db(), course_id))
    if not may_read(course):
        has_code = course.code in remembered_codes()
        abort(to_sign_in() if has_code else make_response(render_template("live/join.html"), 403))
    return course


def managed_course(course_id: int, *allowed: Standing) -> Course:
    """The course, if the signed-in user is one of `allowed` to it: by default, its lecturer."""
    if signed_in_user() is None:
        abort(to_sign_in())
    if standing(signed_in_user(), course_id) not in (allowed or ("lecturer",)):
        abort(403)
    return found(courses.get_course(db(), course_id))


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt=CODES_COOKIE)
