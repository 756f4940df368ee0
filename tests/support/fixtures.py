"""The fixtures that tests of several packages use."""

import sys

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from app import cli
from tests.support.browsing import TONE_HZ, Visitors, launch, write_wav
from tests.support.harness import Campus
from tests.support.servers import ScriptedServer

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright, tmp_path_factory):
    """Its microphone hears a steady tone."""
    tone = 8000 * np.sin(2 * np.pi * TONE_HZ * np.arange(480_000) / 48_000)
    with launch(
        playwright, write_wav(tmp_path_factory.mktemp("microphone") / "tone.wav", tone, 48_000)
    ) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    with Visitors(browser) as visitors:
        yield visitors


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = ScriptedServer(tmp_path_factory.mktemp("data"))
    yield running
    running.stop()
    assert "Traceback" not in "".join(running.output), "".join(running.output)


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


@pytest.fixture
def admin(campus):
    return campus.person("admin", "administrator")


@pytest.fixture
def audimax(monkeypatch, capsys, tmp_path):
    """Runs `audimax`, and returns its status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["audimax", *map(str, arguments)])
        monkeypatch.setenv("AUDIMAX_DATA", str(tmp_path))
        monkeypatch.setenv("AUDIMAX_TIMEZONE", "Europe/Berlin")
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return (ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def failures(caplog):
    """Jobs and listeners survive their errors, but a test must not. One that expects any clears these."""
    yield caplog
    watched = ("app.core.scheduler", "app.core.events")
    assert [each.exc_text for each in caplog.get_records("call") if each.name in watched] == []
