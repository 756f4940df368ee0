"""What a frame shows to the readers' socket in place of the cookie, which browsers keep from frames.

Unlike the course's code, a pass cannot be guessed, so the socket needs no limit on attempts.
"""

import hmac

from flask import current_app

from app.timetable.courses import Course


def pass_for(course: Course) -> str:
    """Renewing the code voids it."""
    key = current_app.config["SECRET_KEY"].encode()
    return hmac.new(key, f"frame {course.id} {course.code}".encode(), "sha256").hexdigest()


def opens(course: Course, shown: str) -> bool:
    return code_is_enough(course) and hmac.compare_digest(shown.encode(), pass_for(course).encode())


def code_is_enough(course: Course) -> bool:
    """Neither the code nor a pass stands in for the campus's sign-in."""
    return course.access != "campus"
