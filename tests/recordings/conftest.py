import pytest

from app.live import recordings
from app.recordings import uploads
from tests.web.conftest import ada, browser, campus, course, playwright, server, student, visit

__all__ = ["ada", "browser", "campus", "course", "playwright", "server", "student", "visit"]


@pytest.fixture
def in_process(monkeypatch):
    """Saves the start of a child process for each file."""
    for module in (recordings, uploads):
        monkeypatch.setattr(module, "work_apart", lambda work, *args: work(*args))
