import pytest

from tests.web.harness import Campus


@pytest.fixture
def campus(tmp_path):
    return Campus(tmp_path)


@pytest.fixture
def ada(campus):
    return campus.person("ada")


@pytest.fixture
def course(campus, ada):
    return campus.course(ada)


@pytest.fixture
def student(campus, course):
    return campus.visitor().join(course)


@pytest.fixture
def console(ada, course):
    """With a lecture running."""
    socket = ada.console(course)
    assert socket.ask("start") == {}
    return socket
