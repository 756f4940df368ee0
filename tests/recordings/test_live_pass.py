"""Finished lines are heard again while the lecture runs."""

import pytest
from msgspec.structs import replace

from app.features.recordings.live_pass import LONGEST_HELD_S, LivePass
from app.lectures import erasure
from app.lectures.events import Cut
from app.lectures.lines import Lines
from app.lectures.records import get_lecture
from engine.bus import messages as m
from engine.caption import Word
from tests.support.harness import READY, line

RATE = 16_000
HEARD = ["An icon value is a number.", "It belongs to a matrix.", "We sea it here."]
SAID = ["An eigenvalue is a number.", "It belongs, to a matrix.", "We see it here."]


def timed(id, text, **fields):
    """Five seconds long."""
    step = 5 / len(text.split())
    words = [
        Word(f" {w}", 5 * id + step * i, 5 * id + step * (i + 1), 0.9) for i, w in enumerate(text.split())
    ]
    return line(id, text, start=5.0 * id, end=5.0 * id + 5, words=tuple(words), **fields)


def speak(console, since, until):
    for second in range(since, until):
        assert console.audio(second * RATE, bytes([second, 16]) * RATE) == {}


@pytest.fixture
def spare(campus):
    campus.bus.emit(replace(READY, revises=True, first=False))


@pytest.fixture
def job(campus, spare, console):
    speak(console, 0, 17)
    campus.bus.caption(*map(timed, range(2), HEARD))
    campus.bus.caption(timed(2, "We", final=False))
    campus.wait(1)
    assert not campus.bus.sent(m.Transcribe)
    campus.bus.caption(timed(2, HEARD[2]), timed(3, "Now", final=False))
    campus.wait(1)
    [job] = campus.bus.sent(m.Transcribe)
    return job


def answer(campus, job):
    campus.bus.emit(m.Transcribed(job.job, tuple(map(timed, range(3), SAID)), 15 * RATE))


def texts(campus):
    return [each.text for each in campus.call(lambda: Lines(get_lecture(campus.db, 1)).read(languages=()))]


def test_readers_get_better_words_and_keep_the_old_translation_until_the_new_one(
    campus, course, student, job
):
    assert (job.offset, job.pcm[::RATE][::2], len(job.pcm)) == (0, bytes(range(15)), 30 * RATE)
    campus.bus.caption(line(0, "Ein Symbolwert ist eine Zahl.", lang="de", source="en"))
    reader = student.read(course, lang="de")
    before = len(reader.got("caption"))
    answer(campus, job)
    news = reader.got("caption")[before:]
    assert [(each["id"], each["text"], each["final"]) for each in news] == [
        (0, SAID[0], True),
        (0, "Ein Symbolwert ist eine Zahl.", False),
        (2, SAID[2], True),
    ]
    assert all(each["revision"] == 1 and "delay" not in each for each in news)
    for number in range(2):
        asked = campus.bus.sent(m.Translate)[number]
        campus.bus.emit(m.Translated(asked.job, tuple(f"Deutsch: {text}" for text in asked.texts)))
    assert {each["id"]: each["text"] for each in reader.got("caption")}[0] == f"Deutsch: {SAID[0]}"


def test_the_next_piece_begins_where_this_ended_and_a_silence_sends_it_early(campus, console, job):
    answer(campus, job)
    speak(console, 17, 21)
    campus.bus.caption(timed(3, "Now we stop."))
    campus.wait(1)
    assert len(campus.bus.sent(m.Transcribe)) == 1
    campus.wait(3)
    following = campus.bus.sent(m.Transcribe)[1]
    assert (following.offset, following.pcm[0]) == (15 * RATE, 15) and following.context.endswith(SAID[2])


@pytest.mark.parametrize("lang", ["en", "de"])
def test_a_line_that_a_person_has_corrected_in_any_language_stays(campus, job, lang):
    corrected = replace(timed(0, "Mine.", machine="Old."), lang=lang, source=None if lang == "en" else "en")
    campus.call(lambda: Lines(get_lecture(campus.db, 1)).replace(corrected))
    answer(campus, job)
    assert texts(campus) == ["Mine." if lang == "en" else HEARD[0], HEARD[1], SAID[2]]


def test_a_cut_takes_the_held_audio_and_no_answer_brings_its_words_back(campus, job):
    campus.call(erasure.cut, get_lecture(campus.db, 1), Cut(1, 0, 0, 0, 5, 0))
    assert not campus.service(LivePass)._tapes and m.Cancel(job.job) in campus.bus.commands
    answer(campus, job)
    assert texts(campus)[0] == ""


def test_audio_is_held_only_with_room_to_spare_briefly_and_until_the_end(campus, console):
    tapes = campus.service(LivePass)._tapes
    speak(console, 0, 2)
    assert not tapes
    campus.bus.emit(replace(READY, revises=True, first=False))
    speak(console, 2, 50)
    speak(console, 60, 110)
    assert len(tapes[1].pcm) == 2 * RATE * (LONGEST_HELD_S + 1) and tapes[1].end == 110 * RATE
    console.ask("stop")
    campus.wait(1)
    assert not tapes
