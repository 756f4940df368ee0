"""`audimax serve --demo` with real models: speech goes in as the microphone and comes out on a page."""

import os
import re
import signal

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from engine.audio import read_audio
from tests.support.browsing import PHONE, Visitors, launch, write_wav
from tests.support.harness import PASSWORD
from tests.support.servers import ROOT, Server, until

PATIENCE = {"timeout": 90_000}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("data"), "--demo")
    running.printed("(Ready)", 300)
    yield running
    assert running.stop() == 0
    assert "Traceback" not in "".join(running.output), "".join(running.output)


def test_the_demo_plays_for_whoever_opens_the_front_page(visit, server):
    assert server.health() == 200
    page = visit(server.url)
    page.get_by_role("link", name="Demo lecture (synthetic voice)").click()
    expect(page.locator(".spoken.final").first).to_contain_text(
        re.compile("welcome|morning", re.I), **PATIENCE
    )
    page.get_by_label("Both").check()
    expect(page.locator(".translated.final[lang=de]").first).to_be_visible(**PATIENCE)
    expect(page.locator("#delay")).to_contain_text("delay")
    assert [path.name for path in server.data.iterdir()] == ["demo"]


def test_from_the_first_start_to_a_lecture_that_survives_its_engine(playwright, server, tmp_path):
    speech = np.frombuffer(b"".join(read_audio(ROOT / "tests/audio/en.opus")), "<i2")
    microphone = write_wav(tmp_path / "speech.wav", np.pad(speech, (16_000, 0)), 16_000)
    with launch(playwright, f"{microphone}%noloop") as browser, Visitors(browser) as visit:
        setup_link = server.printed(r"(\S+/setup/\S+)")
        lecturer = visit(setup_link)
        for label, text in (("Name", "Ada"), ("E-mail address", "ada@example.edu"), ("Password", PASSWORD)):
            lecturer.get_by_label(label).fill(text)
        lecturer.get_by_role("button", name="Create account").click()
        lecturer.get_by_label("Title").fill("Physics")
        lecturer.get_by_role("button", name="Create course").click()
        student = visit(lecturer.locator("#join-link").get_attribute("href"), PHONE)
        assert student.request.get(setup_link).status == 404
        student.select_option("#language", "de")
        lecturer.get_by_role("button", name="Start captions").click()

        def read(side):
            return " ".join(student.locator(side).all_inner_texts()).lower()

        expect(student.locator("#lines")).to_contain_text("Today", **PATIENCE)
        for worker in psutil.Process(server.process.pid).children():
            os.kill(worker.pid, signal.SIGKILL)
        for side, word in ((".spoken.final", "question"), (".translated.final", "frage")):
            expect(student.locator(side, has_text=word)).to_be_visible(**PATIENCE)
        for word in ("morning", "lecture", "today", "energy", "ocean", "air"):
            assert read(".spoken").count(word) == 1, read(".spoken")
        until(lambda: "wasser" in read(".translated"))
        assert student.locator(".note").count() == 0
