"""What a frame shows to the readers' socket in place of the cookie, which browsers keep from frames.

Unlike the course's code, a pass cannot be guessed, so the socket needs no limit on attempts.
"""

import hmac

from flask import current_app

from app.campus.courses import Course


def pass_for(course: Course) -> str:
    """Renewing the code voids it."""
    key = current_app.config["SECRET_KEY"].encode()
    return hmac.new(key, f"frame {course.id} {course.code}".encode(), "sha256").hexdigest()


def code_behind(course: Course, shown: str) -> str | None:
    """A pass stands in for the code, and for nothing more."""
    return course.code if hmac.compare_digest(shown.encode(), pass_for(course).encode()) else None
