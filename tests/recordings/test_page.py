"""The upload page in Chromium, on a real server."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.recordings.driving import said
from tests.recordings.samples import TONE, media
from tests.support.servers import until


@pytest.fixture
def page(server, visit):
    course, page = server.own_course(), visit()
    server.sign_in(page, server.lecturer_of(course))
    page.goto(f"{server.url}/c/{course.id}/lectures")
    page.get_by_role("link", name="Upload a recording").click()
    page.wait_for_load_state("networkidle")
    return page


def choose(page, path):
    page.set_input_files("#file", path)
    page.get_by_role("button", name="Upload and transcribe").click()


def test_an_upload_outlasts_the_network_and_the_page(server, page, tmp_path):
    path = tmp_path / "Week <b>3.wav"
    path.write_bytes(media("wav", "pcm_s16le", np.tile(TONE, 10)))  # three parts
    page.route("**/2097152", lambda route: route.abort())
    page.fill("#title", "Week <b>3, in full")
    page.fill("#upload [name=held_at]", "2026-11-02T10:15")
    page.select_option("#upload [name=lang]", "de")
    page.get_by_label("Keep the audio").check()
    choose(page, path)
    expect(page.locator("#list li")).to_contain_text("The connection is lost")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#list li")).to_contain_text("Choose Week <b>3.wav again")
    page.unroute("**/2097152")
    sent = []
    page.on("request", lambda request: sent.append(request.url.rpartition("/")[2]))
    page.set_input_files("#file", path)
    expect(page.get_by_label("Keep the audio")).to_be_checked()
    page.get_by_role("button", name="Upload and transcribe").dblclick()
    expect(page.locator("#list li")).to_contain_text(re.compile("in fullNov 2, 2026.* German · audio kept"))
    expect(page.locator("#list li")).to_contain_text("Transcribing: 0%", timeout=60_000)
    assert [part for part in sent if part.isdigit()] == ["2097152", "4194304"]
    [job] = until(lambda: server.sent(m.Transcribe))
    server.emit(m.Transcribed(job.job, (said(0, "The spectral theorem.", 1),), len(job.pcm) // 2))
    expect(page.locator("#list li")).to_contain_text("It is in the archive")
    reading = page.context.new_page()
    reading.goto(server.url + page.get_by_role("link", name="Week <b>3").get_attribute("href"))
    expect(reading.locator("#lines")).to_contain_text("The spectral theorem.")

    page.get_by_role("button", name="Change date or language").click()
    page.fill("#change [name=held_at]", "2026-10-05T08:30")
    page.select_option("#change [name=lang]", "en")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.locator("#list li")).to_contain_text(re.compile("Oct 5, 2026.* English.*Transcribing"))
    [job] = until(lambda: server.sent(m.Transcribe)[1:], 60)
    server.emit(m.Transcribed(job.job, (said(0, "Anew.", 1),), len(job.pcm) // 2))
    expect(reading.locator("#lines")).to_contain_text("Anew.")
    expect(reading.locator("#lines")).not_to_contain_text("spectral")


def test_refusals_are_shown_and_cancelling_asks_first(page, tmp_path):
    (path := tmp_path / "notes.mp4").touch()
    choose(page, path)
    expect(page.get_by_role("alert")).to_have_text("This file is empty.")
    path.write_text("Only some notes.")
    choose(page, path)
    expect(page.locator("#list li")).to_contain_text("not an audio or video file", timeout=60_000)
    page.get_by_role("button", name="Hide").click()
    expect(page.locator("#uploads")).to_be_hidden()
    page.route("**/0", lambda route: route.abort())
    choose(page, path)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#uploads")).to_be_hidden()
