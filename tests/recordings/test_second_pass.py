import numpy as np
import pytest
from msgspec.structs import replace

from app.features.recordings import second_pass
from app.lectures.transcript import kept_lines, replace_lines
from engine.bus import messages as m
from tests.recordings.driving import RATE, answer, said, settle
from tests.support.harness import READY, line

pytestmark = pytest.mark.usefixtures("in_process")

TONE = (8000 * np.sin(np.arange(RATE) * 0.2)).astype("<i2").tobytes()
LIVE = said(0, "The some converges.", 0, 0.5), said(1, "Tell nobody this.", 3), said(2, "It is reel.", 6, 0.5)
HEARD = said(0, "The sum converges.", 0), said(1, "Tell nobody this.", 3), said(2, "It is real.", 6)


def hold(campus, ada, course, lines=LIVE, **choices):
    """Returns the jobs that are sent once the live log is gone."""
    console = ada.console(course)
    console.ask("start", **{"keep_text": True, "keep_audio": True} | choices)
    for second in range(8):
        console.audio(second * RATE, TONE)
    campus.bus.caption(*lines)
    console.ask("stop")
    campus.bus.emit(m.Closed(campus.bus.stream))
    assert settle(campus) == []
    return settle(campus, 15 * 60)


def texts(campus):
    return [line.text for line in kept_lines(campus.db, 1)]


def test_it_improves_lines_under_their_ids_and_drops_their_old_translations(campus, ada, course):
    translated = [replace(line, lang="de", source="en", text=f"alt {line.id}", words=()) for line in LIVE]
    [job] = hold(campus, ada, course, [*LIVE, *translated])
    assert "second pass" in ada.get(f"/c/{course.id}/lectures/1").text
    assert (job.lang, job.offset, job.more) == ("en", 0, False)
    assert np.frombuffer(job.pcm, "<i2")[: 8 * RATE].std() == pytest.approx(8000 / 2**0.5, rel=0.1)
    answer(campus, job, *HEARD)
    assert [(line.id, line.text, line.revision) for line in kept_lines(campus.db, 1)] == [
        (0, "The sum converges.", 1),
        (1, "Tell nobody this.", 0),
        (1, "alt 1", 0),
        (2, "It is real.", 1),
    ]
    assert settle(campus) == [] and settle(campus.restarted()) == []
    assert "second pass" not in ada.get(f"/c/{course.id}/lectures/1").text


@pytest.mark.parametrize("choice", ["keep_text", "keep_audio"])
def test_it_needs_both_text_and_audio(campus, ada, course, choice):
    assert hold(campus, ada, course, **{choice: False}) == []


def test_a_correction_made_while_the_piece_is_away_stays(campus, ada, course):
    [job] = hold(campus, ada, course)
    replace_lines(campus.db, 1, [replace(LIVE[0], text="The series converges.")], by="person")
    answer(campus, job, *HEARD)
    assert texts(campus) == ["The series converges.", "Tell nobody this.", "It is real."]


def test_a_cut_made_while_the_piece_is_away_stays_and_its_audio_is_not_sent_again(campus, ada, course):
    [job] = hold(campus, ada, course)
    campus.audio.silence(1, 3, 4.5)
    replace_lines(campus.db, 1, [replace(LIVE[1], text="")], by="person")
    answer(campus, job, *HEARD)
    assert texts(campus) == ["The some converges.", "", "It is reel."]
    [job] = settle(campus) + settle(campus)
    assert np.abs(np.frombuffer(job.pcm, "<i2")[int(3.1 * RATE) : int(4.5 * RATE)]).max() < 50
    answer(campus, job, *HEARD)
    assert texts(campus) == ["The sum converges.", "", "It is real."]


def test_withdrawing_the_audio_ends_it(campus, ada, course):
    [job] = hold(campus, ada, course)
    ada.post(f"/teach/consent/{course.id}/audio/withdraw")
    assert settle(campus) == [] and m.Cancel(job.job) in campus.bus.commands
    answer(campus, job, *HEARD)
    assert texts(campus) == [line.text for line in LIVE]


def test_it_follows_a_switch_of_language_and_resumes_after_a_restart(campus, ada, course):
    [job] = hold(campus, ada, course, [*LIVE[:2], said(2, "Es ist reel.", 6, 0.5, "de")])
    assert (job.lang, len(job.pcm) // 2) == ("en", 5.25 * RATE)
    answer(campus, job, *HEARD[:2])
    campus = campus.restarted()
    [job] = settle(campus)
    assert (job.lang, job.offset, job.context) == ("de", 5.25 * RATE, "")
    answer(campus, job, said(0, "Es ist reell.", 6, lang="de"))
    assert texts(campus) == ["The sum converges.", "Tell nobody this.", "Es ist reell."]


def test_a_mark_for_another_language_is_not_heard_in_it(campus, ada, course):
    mark = line(2, "", lang="zh", mark="language", start=6, end=6)
    [job] = hold(campus, ada, course, [*LIVE[:2], mark])
    answer(campus, job, *HEARD[:2])
    assert job.lang == "en" and settle(campus) == []
    assert [each.mark for each in kept_lines(campus.db, 1)] == [None, None, "language"]


def test_a_piece_has_the_text_before_it_and_the_glossary(campus, ada, course, monkeypatch):
    monkeypatch.setattr(second_pass, "PIECE", 5 * RATE)
    ada.post(f"/teach/{course.id}/glossary", text="a term")
    [job] = hold(campus, ada, course)
    assert job.more and [term.text for term in job.glossary] == ["a term"]
    answer(campus, job, HEARD[0], until=2 * RATE)
    [job] = settle(campus)
    assert (job.offset, job.context) == (2 * RATE, "The sum converges.")


def test_a_job_that_fails_or_is_lost_is_sent_again(campus, ada, course):
    [job] = hold(campus, ada, course)
    campus.bus.emit(m.Failed(job.job, "No memory."))
    assert settle(campus, 5) == []
    [job] = settle(campus, 30)
    campus.bus.emit(m.Unavailable("The engine stopped."))
    assert settle(campus) == []
    campus.bus.emit(READY)
    [lost] = settle(campus)
    [job] = settle(campus, 600)
    assert m.Cancel(lost.job) in campus.bus.commands
    answer(campus, job, *HEARD)
    assert texts(campus) == [line.text for line in HEARD]


def test_an_end_that_the_engine_never_heard_gets_lines_of_its_own(campus, ada, course, monkeypatch):
    monkeypatch.setattr(second_pass, "PIECE", 7 * RATE)
    lost = replace(LIVE[1], text="", words=(), start=1.5, end=8, mark="lost")
    [job] = hold(campus, ada, course, [LIVE[0], lost])
    answer(campus, job, HEARD[0], said(1, "Why?", 2.2), said(2, "Tell nobody this.", 3), until=5 * RATE)
    assert [line.mark for line in kept_lines(campus.db, 1)] == [None, None, None, "lost"]
    [job] = settle(campus)
    answer(campus, job, HEARD[2])
    assert [(line.text, line.start) for line in kept_lines(campus.db, 1)] == [
        ("The sum converges.", 0),
        ("Why?", 2.2),
        ("Tell nobody this.", 3),
        ("It is real.", 6),
    ]
