import pytest

from app.campus import courses
from tests.editing.editor import Editor
from tests.editing.hall import Hall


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


@pytest.fixture
def hall(server, visit):
    made = []
    yield lambda **choices: made.append(Hall(server, visit, **choices)) or made[-1]
    for each in made:
        each.end()
        each.console.disconnect()
