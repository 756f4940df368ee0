import pytest

from app.campus import courses
from tests.editing.editor import Editor


@pytest.fixture
def assistant(campus, course):
    person = campus.person("bob")
    courses.add_member(campus.db, course.id, person.user.id, "assistant")
    return person


@pytest.fixture
def kept(campus, ada, course):
    """A running lecture whose text and audio are kept."""
    return Editor(campus, ada, course, keep_text=True, keep_audio=True)


@pytest.fixture
def unkept(campus, ada, course):
    return Editor(campus, ada, course)
