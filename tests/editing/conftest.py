import pytest

from app.timetable import courses
from tests.editing.desk import Desk
from tests.web.conftest import ada, browser, campus, console, course, playwright, server, student, visit

__all__ = ["ada", "browser", "campus", "console", "course", "playwright", "server", "student", "visit"]


@pytest.fixture
def assistant(campus, course):
    person = campus.person("bob")
    courses.add_member(campus.db, course.id, person.user.id, "assistant")
    return person


@pytest.fixture
def kept(campus, ada, course):
    """A running lecture whose text and audio are kept."""
    return Desk(campus, ada, course, keep_text=True, keep_audio=True)


@pytest.fixture
def unkept(campus, ada, course):
    return Desk(campus, ada, course)
