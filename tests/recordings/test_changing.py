"""An uploaded recording's date and language, after it was sent."""

import numpy as np
import pytest

from app.features.editing import cuts
from app.features.recordings import first_pass
from app.lectures import erasure
from app.lectures.lines import Lines
from app.lectures.records import get_lecture
from app.lectures.transcript import kept_lines, replace_lines
from engine.bus import messages as m
from tests.archive.lectures import keep
from tests.recordings.driving import RATE, answer, said, settle
from tests.recordings.uploading import WAV, Uploader
from tests.support.harness import line

pytestmark = pytest.mark.usefixtures("in_process")

WRONG = said(0, "Private matter.", 0), said(1, "Good and tug.", 1.5)
RIGHT = said(0, "Guten Tag.", 1.5, lang="de")


def transcribe(campus, uploader, **fields):
    uploader.upload(**fields)
    answer(campus, settle(campus)[0], *WRONG)
    settle(campus)


def cut(campus, start_s, end_s):
    lecture = get_lecture(campus.db, 1)
    with campus.app.app_context():
        erasure.cut(lecture, cuts.cut_of_time(Lines(lecture), start_s, end_s))


def texts(campus):
    return [kept.text for kept in kept_lines(campus.db, 1) if kept.text]


def loudness(job, start_s, end_s):
    return np.abs(np.frombuffer(job.pcm, "<i2")[int(start_s * RATE) : int(end_s * RATE)]).max()


def test_the_date_changes_without_the_audio_and_the_language_does_not(campus, student, uploader):
    transcribe(campus, uploader)
    assert "audio is not kept" in uploader.post("/1/change", {"lang": "de"})["error"]
    assert "audio is not kept" in uploader.shown()[0]["obstacle"]
    assert "and today" in uploader.post("/1/change", {"held_at": "2030-01-01T10:00"})["error"]
    assert uploader.post("/1/change", {"held_at": "2026-10-05T08:30", "lang": "en"}) == {}
    assert "Oct 5, 2026" in student.get("/c/1/lectures/1").text
    assert settle(campus) == [] and len(texts(campus)) == 2


@pytest.mark.parametrize("listed_by_released_code", [True, False])
def test_kept_audio_is_transcribed_anew_and_cuts_hold(campus, student, uploader, listed_by_released_code):
    transcribe(campus, uploader, keep_audio="on")
    cut(campus, 0, 1)
    if not listed_by_released_code:  # it dropped the row after a week
        campus.db["uploads"].delete(1)
    settle(campus)
    version = student.get("/c/1/lectures/1/lines").json["version"]
    for _click in range(2):
        assert uploader.post("/1/change", {"lang": "de"}) == {}
    [job] = settle(campus)
    assert (job.lang, job.offset, job.context) == ("de", 0, "") and abs(len(job.pcm) // 2 - 3 * RATE) < 500
    assert loudness(job, 0, 1.5) == 0 < loudness(job, 2, 3)
    answer(campus, job, RIGHT, said(1, "Ende.", 2.5, lang="de"))
    news = student.get(f"/c/1/lectures/1/lines?since={version}").json["captions"]
    assert [(each["id"], each["text"]) for each in news] == [(1, ""), (2, "Guten Tag."), (3, "Ende.")]
    assert uploader.shown()[0]["state"] == "done" and b"tug" not in campus.stored_bytes("*.db*")
    cut(campus, 2.6, 2.9)
    assert texts(campus) == ["Guten Tag."]


def test_under_way_it_starts_over_and_cuts_hold_without_kept_audio(campus, uploader, monkeypatch):
    monkeypatch.setattr(first_pass, "PIECE", int(2.5 * RATE))
    uploader.upload()
    answer(campus, settle(campus)[0], said(0, "Private matter.", 0), said(1, "Good.", 1.5))
    cut(campus, 0, 1)
    settle(campus)
    old = campus.bus.sent(m.Transcribe)[-1]
    assert uploader.post("/1/change", {"lang": "de"}) == {}
    answer(campus, old, said(0, "Too late.", 2.5))
    [job] = settle(campus.restarted())
    assert (job.lang, job.offset, texts(campus)) == ("de", 0, [])
    assert loudness(job, 0, 1.5) == 0 < loudness(job, 2, 2.5)


def test_before_it_has_arrived_only_the_language_changes(campus, uploader):
    uploader.begin()
    assert uploader.post("/1/change", {"lang": "de"}) == {}
    uploader.post("/1/0", WAV)
    assert [job.lang for job in settle(campus)] == ["de"]


def test_corrections_go_only_once_the_lecturer_agrees(campus, uploader):
    transcribe(campus, uploader, keep_audio="on")
    replace_lines(campus.db, 1, [line(1, "Guten Tag.")], by="person")
    changes = {"lang": "de", "held_at": "2026-10-05T08:30"}
    assert uploader.post("/1/change", changes)["discard"] == 1
    replace_lines(campus.db, 1, [line(0, "Privat.")], by="person")
    assert "corrected: 2" in uploader.post("/1/change", changes | {"discard": 1})["question"]
    assert texts(campus) == ["Privat.", "Guten Tag."] and uploader.shown()[0]["held_at"] != changes["held_at"]
    assert uploader.post("/1/change", changes | {"discard": 2}) == {}
    assert texts(campus) == [] and uploader.shown()[0]["held_at"] == changes["held_at"]


def test_a_language_in_which_nothing_is_found_does_not_cost_the_audio(campus, uploader):
    transcribe(campus, uploader, keep_audio="on")
    uploader.post("/1/change", {"lang": "zh"})
    answer(campus, settle(campus)[0])
    assert uploader.post("/1/change", {"lang": "de"}) == {}
    answer(campus, settle(campus)[0], RIGHT)
    assert texts(campus) == ["Guten Tag."] and campus.audio.has(1)


def test_what_stands_in_the_way_is_named(campus, ada, course, uploader):
    transcribe(campus, uploader, keep_audio="on")
    campus.db["cut_requests"].insert({"lecture_id": 1, "receipt_hash": "", "asked_at": 0})
    assert "asked for a cut" in uploader.post("/1/change", {"lang": "de"})["error"]
    ada.post(f"/teach/consent/{course.id}/text/withdraw")
    assert "withdrawn" in uploader.post("/1/change", {"lang": "de"})["error"]
    live, bob, date = (
        keep(campus.db, course, line(0, "Live.")),
        campus.person("bob"),
        {"held_at": "2026-10-05T08:30"},
    )
    assert "error" in uploader.post(f"/{live.id}/change", date)
    assert "error" in Uploader(bob, campus.course(bob, "Other")).post("/1/change", date)
