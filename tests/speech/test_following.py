"""Speech that changes its language."""

import math
from itertools import groupby

import numpy as np
import pytest

from engine.bus import messages as bus
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.speech import loading
from engine.speech.following import LOOK_EVERY_S, Follower
from engine.speech.recording import transcribe, transcribe_piece
from engine.speech.spectrogram import Spectrogram
from engine.speech.voice import FRAME, Frame, as_samples
from engine.speech.window import FRAME_S, Window
from tests.speech.driving import RATE, only_tiny, pcm, script, silence, spoken, wer

GERMAN, ENGLISH, BREATH = spoken("de"), spoken("en"), silence(0.3)
IN_TURN = np.concatenate([GERMAN, BREATH, ENGLISH, BREATH, GERMAN])
ENGLISH_FROM_S = len(GERMAN) / RATE


def turns(lines):
    return [lang for lang, _ in groupby(line.lang for line in lines if line.text or line.mark)]


def english(lines):
    return " ".join(line.text for line in lines if line.lang == "en" and line.start < ENGLISH_FROM_S + 14)


def test_live_captions_follow_and_write_all_since_the_change_in_the_new_language(driver):
    driver.hear(IN_TURN, "de", expected=("en",))
    assert [event.lang for event in driver.of(bus.LanguageHeard)] == ["en", "de"]
    assert turns(driver.finals()) == ["de", "en", "de"]
    assert wer(script("en"), english(driver.finals())) < 0.1


def test_a_recording_follows_too(driver):
    lines = list(transcribe([pcm(IN_TURN)], "de", driver.worker.model.whisper, expected=("en",)))
    assert turns(lines) == ["de", "en", "de"]
    assert wer(script("en"), english(lines)) < 0.1


def test_a_piece_leaves_no_line_open_in_another_language_than_the_next_begins_in(driver):
    sound = pcm(np.concatenate([ENGLISH, silence(3)]))
    answer = transcribe_piece(
        bus.Transcribe("job", "de", 0, sound, more=True, expected=("en",)), driver.worker.model.whisper
    )
    assert not answer.open_line and wer(script("en"), english(answer.lines)) < 0.1


@pytest.mark.parametrize("as_recording", [False, True], ids=["live", "recording"])
def test_a_language_that_is_not_expected_is_marked_once_and_the_text_goes_on(driver, as_recording):
    sound = np.concatenate([GERMAN, BREATH, ENGLISH, ENGLISH, BREATH, GERMAN])
    if as_recording:
        lines = list(transcribe([pcm(sound)], "de", driver.worker.model.whisper))
    else:
        driver.hear(sound, "de")
        lines = driver.finals()
    [mark] = [line for line in lines if line.lang == "en"]
    assert (mark.mark, mark.text) == ("language", "") and mark.start == pytest.approx(ENGLISH_FROM_S, abs=1)
    assert turns(lines) == ["de", "en", "de"] and "Dank" in lines[-1].text


def test_a_language_that_is_added_while_it_is_marked_gets_its_text(driver):
    driver.open(lang="de")
    driver.play(ENGLISH)
    assert driver.finals()[-1].mark == "language"
    driver.worker.handle(bus.Configure("hall", bus.StreamOptions("de", expected=("en",))))
    driver.play(ENGLISH)
    assert "Good morning and welcome" in driver.close()


def test_when_the_app_repeats_the_language_that_was_heard_the_line_goes_on(driver):
    driver.open(lang="de", expected=("en",))
    driver.play(ENGLISH[: int(8.4 * RATE)])
    assert driver.of(bus.LanguageHeard) and not driver.captions()[-1].final
    driver.worker.handle(bus.Configure("hall", bus.StreamOptions("en", expected=("de",))))
    driver.work()
    assert not driver.captions()[-1].final


def followed(*spans):
    """Each span is a length in seconds, and the one language that Whisper is sure of."""
    follower, window, changes = Follower("de", ("en",)), Window(), []
    for seconds, lang in spans:
        for _ in range(round(seconds / LOOK_EVERY_S)):
            count = len(window.frames)
            more = range(count, count + math.ceil(LOOK_EVERY_S / FRAME_S))
            window.frames += [Frame(i * FRAME, np.ones(FRAME, np.float32), True) for i in more]
            follower.look(window, {"de": -9.0, "en": -9.0, "fr": -9.0, lang: 0.0}, window.seconds)
            if follower.change(window, closing=False) is not None:
                changes.append(follower.take_news())
    return changes


def test_a_borrowed_term_is_no_change_however_often_it_comes():
    assert followed(*[(4, "de"), (1.2, "en")] * 20) == []
    assert followed((4, "de"), (1.8, "en"), (4, "de")) == ["en", "de"]


def test_a_language_that_is_not_expected_must_go_on_for_longer():
    assert followed((4, "de"), (2.4, "fr"), (4, "de")) == []
    assert followed((4, "de"), (4, "fr"), (4, "en")) == ["fr", "en"]


def test_the_first_second_of_speech_changes_nothing():
    assert followed((1.8, "en"), (4, "de")) == []


def test_a_large_model_leaves_the_language_to_one_with_its_own_encoder(monkeypatch):
    monkeypatch.setattr(loading, "LARGER_THAN_SMALL", 0)
    monkeypatch.setattr(loading, "BY_SIZE", ("large", "openai/whisper-tiny"))
    whisper = loading.load("openai/whisper-tiny", Device(), EngineSettings(), live=False).whisper
    assert turns(transcribe([pcm(IN_TURN)], "de", whisper, expected=("en",))) == ["de", "en", "de"]

    monkeypatch.setattr(loading, "BY_SIZE", ("large", "not/served"))
    monkeypatch.setattr(loading, "obtain", only_tiny)
    whisper = loading.load("openai/whisper-tiny", Device(), EngineSettings(), live=False).whisper
    assert turns(transcribe([pcm(IN_TURN)], "de", whisper, expected=("en",))) == ["de"]


def test_a_stretch_of_any_length_is_read_as_encoded(driver):
    whisper, audio = driver.worker.model.whisper, as_samples(pcm(ENGLISH[: 8 * RATE]))
    heard = audio, Spectrogram()
    [sound] = whisper.identifier.sounds(whisper.encode([heard]), {0: heard})
    shorter, as_long_as_a_spectrogram_is_high = whisper.identifier.odds_in(sound, [(3.5, 1.58), (3.5, 1.6)])
    assert as_long_as_a_spectrogram_is_high == pytest.approx(shorter, abs=0.5)


@pytest.mark.parametrize(
    ("lang", "odds", "voice_s", "closing", "then"),
    [
        ("en", {"de": -0.1, "en": -3.5}, 1.5, True, "de"),
        ("en", {"de": -0.1, "en": -3.5}, 1.5, False, "en"),
        ("en", {"de": -0.1, "en": -3.5}, 2.5, False, "de"),
        ("en", {"de": -0.5, "en": -2.0}, 2.5, True, "en"),
        ("en", {"fr": -0.1, "de": -3, "en": -9}, 1.5, True, "en"),
        ("de", {"de": -9, "en": -0.1}, 1.5, True, "de"),  # a borrowed term
        ("de", {"de": -5, "en": -0.1}, 2.5, True, "de"),
        ("de", {"de": -9, "en": -0.1}, 2.5, True, "en"),
    ],
)
def test_a_phrase_after_a_silence_changes_the_language_only_if_that_is_plain(
    lang, odds, voice_s, closing, then
):
    window = Window([Frame(FRAME * index, np.zeros(FRAME), True) for index in range(int(voice_s / FRAME_S))])
    follower = Follower(lang, ("de", "en"))
    assert follower.wanted(window, closing) == (0, window.seconds)
    follower.look_at_opening(window, odds, closing)
    assert (follower.change(window, closing), follower.lang) == (None if then == lang else 0, then)
