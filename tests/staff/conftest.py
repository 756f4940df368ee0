import pytest

from tests.staff.office import Office, command_line
from tests.web.conftest import ada, browser, campus, console, course, playwright, server, student, visit

__all__ = ["ada", "browser", "campus", "console", "course", "playwright", "server", "student", "visit"]


@pytest.fixture
def admin(campus):
    return campus.person("admin", "administrator")


@pytest.fixture(autouse=True)
def berlin(monkeypatch):
    monkeypatch.setenv("AUDIMAX_TIMEZONE", "Europe/Berlin")


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


@pytest.fixture
def audimax(monkeypatch, capsys, tmp_path):
    return command_line(monkeypatch, capsys, tmp_path)
