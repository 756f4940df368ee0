import pytest

from tests.study.studying import Study
from tests.web.conftest import ada, browser, campus, course, playwright, server, student, visit

__all__ = ["ada", "browser", "campus", "course", "playwright", "server", "student", "visit"]


@pytest.fixture
def study(campus, ada):
    return Study(campus, ada)
