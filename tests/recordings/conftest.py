import pytest

from app.features.recordings import uploads
from app.lectures import audio


@pytest.fixture
def in_process(monkeypatch):
    """Saves the start of a child process for each file."""
    for module in (audio, uploads):
        monkeypatch.setattr(module, "run_in_subprocess", lambda work, *args: work(*args))
