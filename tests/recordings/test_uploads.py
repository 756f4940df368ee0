import shutil

import numpy as np
import pytest

from app.core.engine_state import EngineState
from app.features.recordings import first_pass, pieces, routes
from app.lectures.transcript import kept_lines
from engine.audio import read_audio
from engine.bus import WorkerInfo
from engine.bus import messages as m
from tests.recordings.driving import RATE, answer, said, settle
from tests.recordings.samples import TONE
from tests.recordings.uploading import WAV, Uploader
from tests.support.harness import READY

pytestmark = pytest.mark.usefixtures("in_process")

LINE = said(0, "The spectral theorem.", 0.5)


def files(campus):
    return sorted(str(path.relative_to(campus.data)) for path in campus.data.glob("[au]*/*"))


@pytest.mark.parametrize("keep_audio", [False, True])
def test_an_upload_becomes_an_archive_entry(campus, course, student, uploader, keep_audio):
    page = f"/c/{course.id}/lectures/1"
    uploader.upload(**{"keep_audio": "on"} if keep_audio else {})
    assert student.get(page).status_code == 404
    [job] = settle(campus)
    assert (job.pcm, job.more) == (TONE.tobytes(), False)
    assert "uploads/1.media" not in files(campus) and "en" in job.expected
    assert "Still being transcribed" in student.get(page).text
    answer(campus, job, LINE)
    assert files(campus) == ["audio/1.opus"] * keep_audio
    assert [(each["state"], each["url"]) for each in uploader.shown()] == [("done", page)]
    assert "Week 1" in student.get(page).text and "Nov 2, 2026, 10:15" in student.get(page).text
    assert kept_lines(campus.db, 1)[0].words == LINE.words
    purposes = {purpose for (purpose,) in campus.db.execute("SELECT purpose FROM consents")}
    assert ("text" in purposes, "audio" in purposes) == (True, keep_audio)
    assert settle(campus, 8 * 24 * 3600) == []
    assert len(uploader.shown()) == 1 and student.get(page).status_code == 200


def test_every_step_goes_on_after_a_restart(campus, course, uploader, monkeypatch):
    monkeypatch.setattr(first_pass, "PIECE", 2 * RATE)
    uploader.begin()
    assert uploader.post("/1/0", WAV[:1000]) == {"received": 1000}
    uploader = Uploader((campus := campus.restarted()).person("ada"), course)
    assert uploader.begin(title="Week 2", resumes=1) == {"id": 1, "received": 1000, "part": routes.PART}
    assert uploader.post("/1/5000", WAV[5000:]) == {"received": 1000}
    assert uploader.post("/1/500", WAV[500:]) == {"received": len(WAV)}
    [job] = settle(campus := campus.restarted())
    unfinished = said(1, "It says", 1).words
    answer(campus, job, said(0, "First.", 0), until=int(1.5 * RATE), open_line=unfinished)
    uploader = Uploader((campus := campus.restarted()).person("ada"), course)
    assert [(each["title"], each["share"]) for each in uploader.shown()] == [("Week 2", 0.5)]
    [job] = settle(campus)
    assert (job.context, job.open_line, job.more) == ("First.", unfinished, False)
    assert job.pcm == TONE[int(1.5 * RATE) :].tobytes()
    answer(campus, job, said(0, "It says so.", 1))
    assert [(line.id, line.text) for line in kept_lines(campus.db, 1)] == [(0, "First."), (1, "It says so.")]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"size": 21 * 1024**3}, "larger than 20 GB"),
        ({"size": 0}, "empty"),
        ({"title": " "}, "Title must not be empty"),
        ({"held_at": "2028-01-01T10:00"}, "between 1970 and today"),
        ({"held_at": "yesterday"}, "not a date"),
        ({"lang": "sv"}, "does not know Swedish"),
    ],
)
def test_a_bad_form_is_refused_before_a_byte_is_sent(campus, uploader, fields, cause):
    assert cause in uploader.begin(**fields)["error"]
    assert not campus.db["lectures"].count and not files(campus)


def test_uploads_leave_room_on_the_disk(uploader, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=5 * 1024**3)
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: usage)
    assert "id" in uploader.begin(size=2 * 1024**3)
    assert "too full" in uploader.begin(size=2 * 1024**3, name="another.wav")["error"]


def test_no_more_is_taken_than_was_announced(campus, uploader):
    uploader.begin()
    assert "has changed" in uploader.post("/1/0", WAV + b"more")["error"]
    assert "at most 2 MB" in uploader.post("/1/0", bytes(routes.PART + 1))["error"]
    assert uploader.shown()[0]["share"] == 0


def test_what_fails_names_the_cause_and_leaves_nothing(campus, course, student, uploader):
    uploader.upload(b"Only some notes.")
    assert settle(campus) == []
    uploader.upload(keep_audio="on")
    [job] = settle(campus)
    answer(campus, job)
    uploader.upload()
    settle(campus)
    (campus.data / "uploads/3.pcm").unlink()
    settle(campus.restarted())
    causes = ["not an audio or video file", "No speech", "no longer has this file"]
    assert all(cause in each["text"] for cause, each in zip(causes, uploader.shown(), strict=True))
    assert not files(campus) and "Week 1" not in student.get(f"/c/{course.id}/lectures").text


@pytest.mark.parametrize("how", ["cancel", "withdraw", "delete the course"])
def test_ending_it_midway_leaves_nothing(campus, ada, course, uploader, how):
    uploader.upload(keep_audio="on")
    [job] = settle(campus)
    uploader.begin(name="another.wav")
    if how == "cancel":
        assert uploader.post("/1/remove") == uploader.post("/2/remove") == {}
    elif how == "withdraw":
        ada.post(f"/teach/consent/{course.id}/captions/withdraw")
    else:
        campus.person("admin", "administrator").post(f"/staff/courses/{course.id}/delete")
    assert settle(campus) == [] and m.Cancel(job.job) in campus.bus.commands
    answer(campus, job, LINE)
    assert not files(campus) and LINE.text.encode() not in campus.stored_bytes()


def test_withdrawing_the_audio_leaves_the_text_to_be_finished(campus, ada, course, uploader):
    uploader.upload(keep_audio="on")
    ada.post(f"/teach/consent/{course.id}/audio/withdraw")
    [job] = settle(campus)
    answer(campus, job, LINE)
    assert not files(campus) and kept_lines(campus.db, 1)[0].text == LINE.text


def test_a_cut_reaches_the_audio_of_an_unfinished_upload(campus, uploader):
    uploader.upload(keep_audio="on")
    [job] = settle(campus)
    campus.audio.silence(1, 0, 1)
    answer(campus, job, LINE)
    settle(campus)
    samples = np.frombuffer(b"".join(read_audio(campus.audio.path(1))), "<i2")
    assert np.abs(samples[:RATE]).max() < 50 < np.abs(samples[2 * RATE :]).max()


def test_an_abandoned_upload_is_deleted_after_a_day(campus, uploader):
    uploader.begin()
    uploader.post("/1/0", WAV[:1000])
    settle(campus, 25 * 3600)
    assert not files(campus) and not campus.db["lectures"].count


def test_an_upload_belongs_to_its_course(campus, uploader):
    uploader.begin()
    bob = campus.person("bob")
    other = Uploader(bob, campus.course(bob, "Other"))
    assert "error" in other.post("/1/0", WAV) and "error" in other.post("/1/remove")
    assert other.shown() == [] and uploader.shown()[0]["share"] == 0


def test_choosing_the_file_again_holds_to_the_first_choices(campus, course, uploader):
    uploader.begin(lang="de", keep_audio="on")
    uploader.post("/1/0", WAV[:1000])
    [before] = uploader.shown()
    uploader.upload(title="a", held_at="2027-01-04T10:00")
    [job] = settle(campus)
    [after] = uploader.shown()
    for shown in (before, after):
        chosen = [shown[name] for name in ("title", "held_at", "lang", "keep_audio")]
        assert chosen == ["Week 1", "2026-11-02T10:15", "de", True]
    assert job.lang == "de" and campus.audio.has(1)


def test_an_answer_that_comes_while_another_file_is_read_is_not_undone(campus, uploader, monkeypatch):
    monkeypatch.setattr(EngineState, "workers", [WorkerInfo.of(name, READY, 0) for name in "abc"])
    uploader.upload()
    uploader.upload(name="b.wav")
    first, second = [*settle(campus), *settle(campus)]
    campus.bus.emit(m.Failed(first.job, "no memory"))
    read = pieces.off_loop
    monkeypatch.setattr(pieces, "off_loop", lambda *call: answer(campus, second, LINE) or read(*call))
    assert len(settle(campus, 60)) == 1
    assert [each["state"] for each in uploader.shown()] == ["transcribing", "done"]
