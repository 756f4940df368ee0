"""Faults in mid-lecture on a server with its own engine, each compared with an undisturbed lecture."""

import errno
import shutil
import signal
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from app.lectures.log import LiveLog
from app.lectures.transcript import kept_lines
from app.operations.data_folder import open_database
from engine.models.store import obtain
from engine.settings import EngineSettings
from tests.faults.processes import LONG, PATIENCE_S, Site, words
from tests.support.servers import Relay, until
from tests.translation.test_endpoint import server as endpoint

__all__ = ["endpoint"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("data")) as running:
        yield running


def texts(lines):
    return [line["text"] for line in lines]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_the_engine_is_killed_or_hangs(site, undisturbed, fault):
    with site.lecture().under_way() as lecture:
        engine = site.engine
        engine.send_signal(fault)
        lecture.assert_like(undisturbed)
        assert not engine.is_running()
        assert "unavailable" in [status["state"] for status in lecture.reader.statuses]


def test_the_web_process_is_killed(site, undisturbed, visit):
    page = visit(f"{site.url}/j/{site.course.code}")
    with site.lecture().under_way() as lecture:
        site.process.kill()
        site.process.wait()
        lecture.voice.go_on()
        site.start(site.port)
        lecture.assert_like(undisturbed)
        expect(page.locator(".spoken.final").filter(has_text="question")).to_be_visible(
            timeout=1000 * PATIENCE_S
        )
        on_page = [{"text": text} for text in page.locator(".spoken.final").all_inner_texts()]
        assert words(on_page) == words(lecture.reader.lines())


def test_sigterm_flushes_the_lecture_and_the_next_start_goes_on_with_it(site, undisturbed):
    with site.lecture(until_s=5.4).under_way() as lecture:
        until(lambda: lecture.voice.at_s >= lecture.voice.until_s, PATIENCE_S)  # "water and" is still a draft
        site.engine.terminate()  # systemd tells them all
        assert site.stop() == 0
        stored = LiveLog(site.data).between(lecture.id, 0, 99)
        assert all(line.final for line in stored)
        assert [line.id for line in stored if line.source] == [line.id for line in stored if not line.source]
        assert [line.text for line in stored if not line.source] == texts(lecture.reader.lines(final=False))
        lecture.voice.go_on()
        site.start(site.port)
        lecture.assert_like(undisturbed, tolerance=0)


def test_the_halls_network_is_gone_for_a_minute(site):
    with site.lecture(audio=LONG, lang=None, speed=8) as lecture:
        undisturbed = lecture.to_the_end(translated=False)
    network = Relay(site)
    with site.lecture(audio=LONG, lang=None, network=network).under_way() as lecture:
        network.cut()
        lecture.voice.speed, lecture.voice.until_s = 60, lecture.voice.at_s + 60
        until(lambda: lecture.voice.at_s >= lecture.voice.until_s - 0.1)
        assert lecture.reader.lines(final=False)[-1]["end"] < 10
        network.mend()
        lecture.voice.speed = 2
        lecture.assert_like(undisturbed, tolerance=len(words(undisturbed)) // 20, translated=False)


class SiteOnSmallDisk(Site):
    program = ("-m", "tests.faults.small_disk")


def test_the_disk_is_full(undisturbed, tmp_path):
    with SiteOnSmallDisk(tmp_path / "data") as site, site.lecture(keep_text=True).under_way() as lecture:
        disk = Path(f"/proc/{site.process.pid}/root{site.data}")
        with pytest.raises(OSError) as refusal:
            (disk / "ballast").write_bytes(bytes(9_000_000))
        assert refusal.value.errno == errno.ENOSPC
        lecture.assert_like(undisturbed)
        assert requests.get(f"{site.url}/j/{site.course.code}").status_code == 200
        site.printed("(Nothing can be stored: database or disk is full)")
        assert site.ask("stop") == {}
        until(lambda: lecture.reader.status["state"] == "ended")
        assert "cannot be recorded" in site.ask("start")["error"]

        (disk / "ballast").unlink()
        site.printed("(Everything that waited is stored)")
        copy = shutil.copytree(disk, tmp_path / "copy")
    with open_database(copy) as db:
        for each in (db, LiveLog(copy)._db):
            assert each.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for stored in (kept_lines(db, lecture.id), LiveLog(copy).final_lines(lecture.id)):
            spoken = [line.text for line in stored if line.text and not line.source]
            assert spoken == list(filter(None, texts(lecture.reader.lines())))


def test_the_translator_fails(undisturbed, endpoint, tmp_path, monkeypatch):
    """It is a server here, and there is no model to fall back on."""
    monkeypatch.delenv("AUDIMAX_TRANSLATION_MODEL")
    whisper = obtain(EngineSettings().speech_model, EngineSettings())
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    settings = {"translation_url": endpoint.url, "speech_model": whisper, "models_dir": tmp_path / "none"}
    with Site(tmp_path / "data", **settings) as site, site.lecture().under_way() as lecture:
        until(lambda: lecture.reader.lines(translated=True), PATIENCE_S)
        endpoint.fault = "status"
        lecture.assert_like(undisturbed, translated=False)
        until(lambda: lecture.reader.status.get("failed") == ["de"])
        assert lecture.reader.status["state"] == "live"
