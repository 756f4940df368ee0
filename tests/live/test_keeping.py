"""Consent: what is kept, what is purged, and what withdrawing deletes."""

import gevent
import numpy as np
import pytest

from app.lectures.transcript import kept_lines
from engine.audio import read_audio
from engine.bus import messages as m
from engine.caption import Word
from tests.support.harness import line

TEXT = "The spectral theorem."
TONE = (8000 * np.sin(np.arange(16_000) * 0.2)).astype("<i2").tobytes()


def hold_lecture(campus, lecturer, course, text=TEXT, **choices):
    console = lecturer.console(course)
    console.ask("start", **choices)
    console.audio(0, TONE)
    console.audio(16_000, TONE)
    console.ask("stop")
    campus.bus.caption(line(0, text, words=(Word(text, 0.5, 1.5, 0.9),)))
    campus.bus.emit(m.Closed(campus.bus.stream))
    with gevent.Timeout(20):
        while list(campus.data.glob("audio/*.pcm")):
            gevent.sleep(0.02)


def test_by_default_nothing_is_kept(campus, ada, course, student):
    hold_lecture(campus, ada, course)
    assert TEXT.encode() not in campus.stored_bytes("audimax.db*")
    assert TONE[:64] not in campus.stored_bytes()
    assert student.read(course).answer["captions"][0]["text"] == TEXT
    campus.wait(15 * 60)
    assert TEXT.encode() not in campus.stored_bytes()
    assert student.read(course).answer["captions"] == []
    assert student.get(f"/c/{course.id}/lectures/1").status_code == 404


def test_the_log_is_purged_even_if_the_server_was_down_at_the_time(campus, ada, course):
    hold_lecture(campus, ada, course)
    campus.clock.now += 3600
    assert TEXT.encode() not in campus.restarted().stored_bytes()


def test_kept_text_outlives_the_log_with_its_word_times(campus, ada, course, student):
    hold_lecture(campus, ada, course, "<b>x</b> < y", keep_text=True)
    student.read(course, lang="de")
    campus.bus.emit(m.Translated(campus.bus.sent(m.Translate)[0].job, ("x kleiner y",)))
    campus.wait(15 * 60)
    page = student.get(f"/c/{course.id}/lectures/1/download?format=html&lang=de&show=both").text
    assert "&lt;b&gt;x&lt;/b&gt; &lt; y" in page and "x kleiner y" in page
    assert kept_lines(campus.db, 1)[0].words[0].start == 0.5
    assert list(campus.data.glob("audio/*")) == []


def test_kept_audio_becomes_opus(campus, ada, course, student, tmp_path_factory):
    hold_lecture(campus, ada, course, keep_audio=True)
    download = tmp_path_factory.mktemp("download") / "lecture.opus"
    download.write_bytes(student.get(f"/c/{course.id}/lectures/1/audio.opus", buffered=True).data)
    samples = np.frombuffer(b"".join(read_audio(download)), "<i2")
    assert len(samples) == pytest.approx(32_000, abs=400)
    assert samples.std() == pytest.approx(8000 / 2**0.5, rel=0.1)
    assert TEXT.encode() not in campus.stored_bytes("audimax.db*")


@pytest.mark.parametrize(
    ("purpose", "text_stays", "audio_stays"),
    [("text", False, True), ("audio", True, False), ("captions", False, False)],
)
def test_withdrawing_deletes_what_it_covered(campus, ada, course, purpose, text_stays, audio_stays):
    hold_lecture(campus, ada, course, keep_text=True, keep_audio=True)
    ada.post(f"/teach/consent/{course.id}/{purpose}/withdraw")
    assert (TEXT.encode() in campus.stored_bytes()) == text_stays
    assert bool(list(campus.data.glob("audio/*"))) == audio_stays
    assert "Withdrawn Jan 4, 2027, 10:00" in ada.get("/teach/consent").text
    form = ada.get(f"/teach/{course.id}/console").text
    assert ('"keep_text" checked' in form, '"keep_audio" checked' in form) == (text_stays, audio_stays)


def test_withdrawing_touches_nobody_elses_lectures(campus, ada, course):
    hold_lecture(campus, ada, course, keep_text=True)
    campus.person("root", "administrator").post(f"/teach/consent/{course.id}/captions/withdraw")
    assert kept_lines(campus.db, 1)[0].text == TEXT


def test_withdrawing_in_mid_lecture_stops_the_microphone(campus, ada, course):
    console = ada.console(course)
    console.ask("start", keep_text=True, keep_audio=True)
    console.audio(0, TONE)
    campus.bus.caption(line(0, TEXT))
    ada.post(f"/teach/consent/{course.id}/captions/withdraw")
    campus.bus.caption(line(1, TEXT))
    assert console.last("order") == {"lecture": None, "capture": False}
    assert campus.bus.sent(m.Cancel) == [m.Cancel(campus.bus.stream)]
    assert TEXT.encode() not in campus.stored_bytes() and TONE[:64] not in campus.stored_bytes()


def test_a_deleted_course_takes_its_running_lecture_along(campus, ada, course):
    console = ada.console(course)
    console.ask("start", keep_text=True, keep_audio=True)
    console.audio(0, TONE)
    campus.bus.caption(line(0, TEXT))
    campus.db.execute("DELETE FROM courses")
    campus.wait(1)
    assert TEXT.encode() not in campus.stored_bytes() and TONE[:64] not in campus.stored_bytes()
