import pytest

from app.features.recordings import intake
from app.lectures import audio
from tests.recordings.uploading import Uploader


@pytest.fixture
def in_process(monkeypatch):
    """Saves the start of a child process for each file."""
    for module in (audio, intake):
        monkeypatch.setattr(module, "run_in_subprocess", lambda work, *args: work(*args))


@pytest.fixture
def uploader(ada, course):
    return Uploader(ada, course)
