"""Join codes as visitors bring them: the limit on guessing, and the cookie that remembers right ones."""

import gevent
from flask import abort, current_app, request
from itsdangerous import BadData, URLSafeSerializer
from limits import parse
from werkzeug.wrappers import Response

from app.campus import courses
from app.campus.courses import Course
from app.core.context import db, now, service
from app.core.pages import remember
from app.core.security import limiter, visitor_key

CODES_COOKIE = "courses"
MOST_REMEMBERED = 100
FREE_GUESSES = 2000
"""Enough for a hall that mistypes twice."""
GUESS_S = 0.15
"""After those, an address gets one try in this time. Hitting one of 1,400 courses then takes two years."""
LONGEST_WAIT_S = 10
ONCE = parse("1/5 minutes")


class Guesses:
    """A whole hall shares an address, so past the limit its people take turns and are not turned away."""

    def __init__(self) -> None:
        self._paid_until: dict[str, float] = {}

    def wait_s(self, address: str) -> float:
        return self._paid_until.get(address, 0) - now() - FREE_GUESSES * GUESS_S

    def count(self, address: str) -> None:
        moment = now()
        if address not in self._paid_until and len(self._paid_until) % 1000 == 0:
            self._paid_until = {each: until for each, until in self._paid_until.items() if until > moment}
        self._paid_until[address] = max(self._paid_until.get(address, 0), moment) + GUESS_S


def course_for_code(typed: str) -> Course | None:
    """Only guesses count: an outdated QR code is one, however many scan it."""
    code, address, guesses = courses.plain_code(typed), visitor_key(), service(Guesses)
    if len(code) != courses.CODE_LENGTH:
        return None
    course, wait_s = courses.course_by_code(db(), code), guesses.wait_s(address)
    must_wait = wait_s > 0 and not (code in remembered_codes() or (course and _is_running(course)))
    if must_wait and wait_s > LONGEST_WAIT_S:
        abort(429, retry_after=LONGEST_WAIT_S)
    if course is None and limiter.limiter.hit(ONCE, "code", address, code):
        guesses.count(address)
    if must_wait:
        gevent.sleep(wait_s)  # with a right code too, or a quick answer would give it away
    return course


def _is_running(course: Course) -> bool:
    """Nobody may keep students out of the lecture in which they sit, however hard they flood."""
    sql = "SELECT 1 FROM lectures WHERE state != 'ended' AND course_id = ?"
    return db().execute(sql, [course.id]).fetchone() is not None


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


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt=CODES_COOKIE)
