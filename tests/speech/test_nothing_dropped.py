"""Speech becomes text or a mark: where audio stops, where it resumes, and between silences."""

import copy
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from engine.bus import messages as bus
from engine.speech import coverage
from engine.speech.lines import Lines, text_of
from engine.speech.listener import Listener, flat
from engine.speech.pieces import Piece
from engine.speech.recording import _windows, transcribe
from engine.speech.script import PUNCTUATED
from engine.speech.stream import SpeechStream
from engine.speech.voice import FRAME, Frame
from engine.speech.whisper import Hearing
from engine.speech.window import FRAME_S, Window
from tests.speech.driving import RATE, pcm, pieces, script, silence, spoken, wer

ENGLISH = spoken("en")
GREETING, TOPIC, REQUEST = (
    ENGLISH[int(start * RATE) : int(end * RATE)] for start, end in [(0.45, 2.7), (3.2, 6.05), (11.15, 13.2)]
)


def words(text):
    return re.findall(r"\w+", text.lower())


def finals(captions):
    return [caption for caption in captions if caption.final and (caption.text or caption.mark)]


def work(stream, hear):
    captions = []
    while stream.due(0.1):
        request = stream.request()
        captions += stream.apply(request and hear(request))
    return captions


def live(samples, hear, tokenize, context=""):
    stream, captions, step = SpeechStream("en", tokenize, context=context), [], int(0.6 * RATE)
    for at in range(0, len(samples), step):
        stream.backlog.feed(at, pcm(samples[at : at + step]), 0)
        captions += work(stream, hear)
    stream.backlog.flush(0)
    return captions + work(stream, hear)


@pytest.fixture
def whisper(driver):
    return driver.worker.model.whisper


@pytest.fixture
def hear(whisper):
    return lambda request: whisper.hear([request])[0]


def test_at_every_cut_point_the_words_said_so_far_are_written_and_no_others(whisper, hear):
    ends = [word.end for line in transcribe([pcm(ENGLISH)], "en", whisper) for word in line.words]
    said = words(script("en"))
    assert len(ends) == len(said)
    stream, before, fed = SpeechStream("en", whisper.tokenize), [], 0
    models = {id(model): model for model in (whisper, stream.backlog._gate._session)}
    for tenths in range(1, 10 * len(ENGLISH) // RATE):
        cut = tenths * RATE // 10
        stopped = copy.deepcopy(stream, dict(models))
        stopped.backlog.feed(fed, pcm(ENGLISH[fed:cut]), 0)
        stopped.backlog.flush(0)
        lines = finals(before + work(stopped, hear))
        written = words(" ".join(line.text for line in lines))
        # A word takes a moment more than its alignment to die away. One that is cut may be there in part.
        whole = sum(end + 0.15 <= cut / RATE for end in ends)
        begun = 1 + sum(end < cut / RATE for end in ends)
        assert written[:whole] == said[:whole] and len(written) <= begun, (cut / RATE, written)
        assert not any(line.mark for line in lines)
        if tenths % 6 == 0:
            stream.backlog.feed(fed, pcm(ENGLISH[fed:cut]), 0)
            before, fed = before + work(stream, hear), cut


@pytest.mark.parametrize(
    "command",
    [bus.Close("hall"), bus.Configure("hall", bus.StreamOptions("de"))],
    ids=["pause or stop", "another language"],
)
def test_the_draft_outlives_every_kind_of_closing(driver, command):
    driver.open()
    driver.play(ENGLISH[: int(5.4 * RATE)])
    driver.worker.handle(command)
    driver.work()
    assert words(driver.finals()[-1].text) == words("Today we will talk about water and")


def test_half_a_word_is_not_settled_until_the_audio_goes_on(driver):
    driver.open()
    driver.play(ENGLISH[: int(5.5 * RATE)])
    driver.worker.handle(bus.Configure("hall", bus.StreamOptions("de")))
    driver.work()
    assert driver.of(bus.Progress)[-1].settled == pytest.approx(
        driver.finals()[-1].end * RATE, abs=RATE / 100
    )
    assert driver.finals()[-1].end < 5.45
    driver.play(silence(2))
    assert driver.of(bus.Progress)[-1].settled > 6 * RATE


def test_a_short_sentence_that_cannot_be_made_out_is_marked(whisper):
    sound = np.concatenate([silence(3), GREETING[:RATE], silence(3)])
    [line] = finals(live(sound, lambda _: Hearing([], []), whisper.tokenize, "Earlier words."))
    assert line.mark == "unclear" and (line.start, line.end) == pytest.approx((3, 4), abs=0.2)


def skipping(hear, when):
    """Whisper as it passes over the first four words of a window."""

    def skip(request):
        hearing = hear(request)
        return Hearing([], hearing.pieces[4:]) if when(request) and not request.committed else hearing

    return skip


def test_words_skipped_after_a_resume_are_heard_again_without_the_prompt(whisper, hear):
    misled = skipping(hear, lambda request: request.history)
    lines = finals(live(ENGLISH[int(3.55 * RATE) :], misled, whisper.tokenize, "Good morning. Today"))
    assert words(lines[0].text)[:5] == words("we will talk about water")
    assert not any(line.mark for line in lines)


def test_words_that_stay_skipped_after_a_resume_are_marked(whisper, hear):
    deaf = skipping(hear, lambda _: True)
    mark, line, *_ = finals(live(ENGLISH[int(3.55 * RATE) :], deaf, whisper.tokenize, "Good morning. Today"))
    assert mark.mark == "unclear" and mark.start < 0.1 and words(line.text)[0] == "water"


@pytest.mark.parametrize("silence_s", [2, 10])
@pytest.mark.parametrize("as_recording", [False, True], ids=["live", "recording"])
def test_sentences_between_digital_silence_come_once_and_on_time(whisper, hear, silence_s, as_recording):
    said = [
        (TOPIC, "Today we will talk about water and energy"),
        (GREETING[: int(0.7 * RATE)], "Good morning"),
        (REQUEST, "Please write down your questions"),
        (REQUEST, "Please write down your questions"),
    ]
    stretches = [each for sound, _ in said for each in (silence(silence_s + 0.2), sound)]
    sound = np.concatenate([*stretches, silence(silence_s)])
    captions = (
        transcribe([pcm(sound)], "en", whisper) if as_recording else live(sound, hear, whisper.tokenize)
    )
    lines = [caption for caption in captions if caption.final]
    assert [words(line.text) for line in lines] == [words(text) for _, text in said]
    edges = np.cumsum([len(each) for each in stretches]) / RATE
    assert [time for line in lines for time in (line.start, line.end)] == pytest.approx(edges, abs=0.35)


def test_a_short_sentence_that_a_recordings_pass_left_out_is_heard_alone(whisper):
    sound = np.concatenate([TOPIC, silence(3), GREETING[: int(0.7 * RATE)], silence(3), REQUEST])
    [window] = _windows([pcm(sound)])
    listener = Listener(whisper, "en", ())
    heard = flat(listener._hear_alone(window, []))
    without = [piece for piece in heard if piece.spelling not in ("good", "morning")]
    parts = listener._mended(window, [without], 1)
    text = " ".join(text_of(flat(sentences)) for _, sentences in parts)
    assert words(text) == words(text_of(heard)) and "morning" in text


def test_a_sentence_that_was_made_up_is_not_believed_when_whisper_repeats_it(whisper):
    hearing = Hearing([], pieces("Thank~ you~. Good. Thank you."))
    [believed] = Listener(whisper, "en", ())._believed(voiced(3), None, hearing)
    assert text_of(believed) == "Good."


def voiced(seconds, quiet_s=0.4):
    count = round(seconds / FRAME_S)
    return Window([Frame(i * FRAME, None, i < count) for i in range(count + round(quiet_s / FRAME_S))])


def test_a_sentence_said_again_without_voice_is_dropped_and_a_real_repeat_stays():
    twice = pieces("Good morning. Good morning.")
    assert coverage.with_voice(voiced(1.5), twice) == twice
    assert coverage.with_voice(voiced(1.1), twice) == twice[:3]


def test_text_that_breaks_off_leaves_a_hole_where_a_finished_sentence_would_not():
    window = voiced(2.0)
    assert [hole.start for hole in coverage.holes(window, pieces("please contact me if"))] == [1.2]
    assert not list(coverage.holes(window, pieces("please do contact me.")))


def lines_with_pauses(text, every):
    said = [
        replace(piece, start=piece.start + 0.7 * (index // every), end=piece.end + 0.7 * (index // every))
        for index, piece in enumerate(pieces(text))
    ]
    lines = Lines("en", 0, 0.0)
    return [len(line.words) for line in lines.update(said) + lines.close() if line.final]


def test_a_line_that_runs_on_breaks_at_a_pause_and_a_punctuated_one_does_not():
    assert lines_with_pauses("word " * 90, every=10) == [30, 30, 30]
    assert lines_with_pauses("word " * 19 + "word, " + "word " * 19 + "word.", every=5) == [40]


def test_a_live_prompt_without_punctuation_is_replaced_by_one_that_has_it(whisper, hear):
    prompts = []

    def plain(request):
        prompts.append(request.history)
        hearing = hear(request)
        return replace(hearing, pieces=[piece for piece in hearing.pieces if piece.is_word])

    sound = np.concatenate([TOPIC, silence(2), REQUEST])
    live(sound, plain, whisper.tokenize, "and so it goes on " * 10)
    assert prompts[0] != prompts[-1] == whisper.tokenize(PUNCTUATED["en"])


def test_a_recording_gets_its_punctuation_back(whisper, monkeypatch):
    hear, style = whisper.hear, whisper.tokenize(PUNCTUATED["en"])

    def plain_unless_shown_how(batch, encoded=None):
        return [
            each if request.history == style else Hearing([], [p for p in each.pieces if p.is_word])
            for request, each in zip(batch, hear(batch, encoded), strict=True)
        ]

    monkeypatch.setattr(whisper, "hear", plain_unless_shown_how)
    lines = list(transcribe([pcm(np.concatenate([ENGLISH, TOPIC]))], "en", whisper))
    assert (
        wer(script("en") + "Today we will talk about water and energy", " ".join(c.text for c in lines)) < 0.1
    )
    assert len(lines) >= 4 and all(line.text.endswith(".") for line in lines)
    assert all(a.end <= b.start for a, b in pairwise(lines))


def test_a_full_stop_that_is_aligned_with_half_of_its_word_leaves_no_hole():
    def missed(last):
        said = [
            Piece((1,), " Speech", 1, 0, 0.3),
            Piece((2,), last, 1, 0.3, 0.55),
            Piece((3,), "?", 1, 0.55, 1.2),
        ]
        return list(coverage.holes(voiced(1.2).part(0, 1.2), said))

    assert missed(" is") and not missed(" translation")
