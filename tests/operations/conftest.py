from tests.staff.conftest import admin, audimax
from tests.web.conftest import ada, browser, campus, console, course, playwright, server, student, visit

__all__ = [
    "ada",
    "admin",
    "audimax",
    "browser",
    "campus",
    "console",
    "course",
    "playwright",
    "server",
    "student",
    "visit",
]
