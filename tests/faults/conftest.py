import pytest

from tests.faults.processes import Site, words
from tests.web.conftest import ada, browser, campus, console, course, playwright, student, visit

__all__ = ["ada", "browser", "campus", "console", "course", "playwright", "student", "visit"]


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """One machine, with its own engine."""
    with Site(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="package")
def undisturbed(site):
    with site.lecture() as lecture:
        lines = lecture.to_the_end()
    assert {"morning", "energy", "ocean", "questions"} <= set(words(lines))
    return lines
