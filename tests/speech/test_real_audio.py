"""The kinds of input on which live captioners are known to fail."""

import re
from itertools import pairwise

import numpy as np
import pytest
from opencc import OpenCC

from engine.audio import read_audio
from engine.bus import messages as bus
from engine.glossary import Term
from engine.speech import policy
from engine.speech.recording import transcribe
from tests.speech.driving import AUDIO, RATE, pcm, script, silence, spoken, wer

ENGLISH = spoken("en")
DEMO = AUDIO.parents[1] / "app/live/demo"


def hiss(seconds=8, level=300):
    return np.random.default_rng(1).normal(0, level, seconds * RATE)


def music():
    t = np.arange(RATE // 2) / RATE
    notes = [220 * 2 ** (step / 12) for step in np.random.default_rng(2).choice([0, 3, 5, 7, 10, 12], 16)]
    return np.concatenate(
        [
            sum(np.sin(2 * np.pi * f * k * t) / k for k in (1, 1.5, 2, 3)) * np.exp(-4 * t) * 6000
            for f in notes
        ]
    )


def applause():
    random = np.random.default_rng(3)
    clap = random.normal(0, 2500, 300) * np.exp(-np.arange(300) / 50)
    return np.convolve(random.random(8 * RATE) < 0.006, clap)


def without_pauses(samples):
    frames = samples[: len(samples) // 800 * 800].reshape(-1, 800)
    return frames[frames.std(axis=1) > 60].ravel()


def test_speech_comes_tentative_then_stable_with_case_punctuation_and_times(driver):
    text = driver.hear(ENGLISH)
    assert wer(script("en"), text) < 0.1
    assert text.startswith("Good morning") and text.endswith("questions.")
    assert any(caption.stable < len(caption.text) for caption in driver.captions())
    lines = driver.finals()
    assert [line.id for line in lines] == list(range(len(lines))) and len(lines) >= 3
    assert all("".join(word.text for word in line.words) == line.text for line in lines)
    words = [word for line in lines for word in line.words]
    assert all(a.start <= a.end <= b.start for a, b in pairwise(words))
    assert words[0].start == pytest.approx(0.5, abs=0.4)
    assert words[-1].end == pytest.approx(len(ENGLISH) / RATE - 0.8, abs=0.6)


@pytest.mark.parametrize(
    "sound", [silence(8), hiss(), music(), applause()], ids=["silence", "hiss", "music", "applause"]
)
def test_no_text_without_speech(driver, sound):
    assert driver.hear(sound) == ""
    assert not any(caption.text for caption in driver.captions())
    assert not any(line.text for line in transcribe([pcm(sound)], "en", driver.worker.model.whisper))


@pytest.mark.parametrize("samples", [0, 1, 160])
def test_next_to_no_audio_gives_an_empty_result(driver, samples):
    assert driver.hear(ENGLISH[RATE : RATE + samples]) == ""
    assert list(transcribe([pcm(ENGLISH[RATE : RATE + samples])], "en", driver.worker.model.whisper)) == []


def echoing(samples):
    room = np.random.default_rng(4).normal(0, 0.012, 8000) * np.exp(-np.arange(8000) / 1400)
    room[0] = 1
    return np.convolve(samples, room)


@pytest.mark.parametrize(
    "sound", [ENGLISH / 200, ENGLISH * 12, echoing(ENGLISH)], ids=["quiet", "clipped", "echoing"]
)
def test_poor_sound_is_still_understood(driver, sound):
    assert wer(script("en"), driver.hear(sound)) < 0.2


def test_a_soft_voice_after_a_loud_one_is_heard(driver):
    sound = np.concatenate([ENGLISH, ENGLISH / 25])
    assert wer(script("en") * 2, driver.hear(sound + hiss(30, 20)[: len(sound)])) < 0.15


def test_after_overlapping_voices_the_next_sentences_are_right(driver):
    backwards = without_pauses(ENGLISH)[::-1]
    babble = sum(np.roll(backwards, shift * 21_001) for shift in range(5)) / 2
    text = driver.hear(np.concatenate([babble, silence(2), ENGLISH]))
    after = [line.text for line in driver.finals() if line.start > len(babble) / RATE + 1]
    assert wer(script("en"), " ".join(after)) < 0.15
    assert len(text.split()) < 80


def test_delay_stays_level_through_a_minute_without_a_pause(driver):
    lecture = np.frombuffer(b"".join(read_audio(DEMO / "lecture.opus")), "<i2").astype(float)
    text = driver.hear(without_pauses(lecture))
    assert wer((DEMO / "lecture.txt").read_text(), text) < 0.25
    assert max(age for _, age in driver.stable_ages()) < 6


def test_after_a_long_break_the_first_words_come_at_once(driver):
    driver.open()
    driver.play(ENGLISH[: 3 * RATE])
    driver.play(silence(300), step_s=5)
    assert driver.of(bus.Progress)[-1].settled > 300 * RATE
    driver.events.clear()
    resumed = driver.now
    driver.play(ENGLISH[: 3 * RATE])
    first = next(at for at, event in driver.events if isinstance(event, bus.Captioned))
    assert first - resumed < 2
    assert driver.captions()[-1].start == pytest.approx(303.5, abs=0.5)


def test_last_words_appear_when_the_stream_stops_with_them(driver):
    assert driver.hear(np.trim_zeros(np.where(abs(ENGLISH) > 200, ENGLISH, 0), "b")).endswith("questions.")


def test_last_words_appear_when_the_speaker_falls_silent(driver):
    driver.open()
    driver.play(np.concatenate([ENGLISH, silence(2)]))
    assert driver.captions()[-1].final and driver.captions()[-1].text.endswith("questions.")


def test_a_long_number_never_changes_once_stable(driver):
    assert "299" in driver.hear(spoken("terms"))  # the driver checks every update against the one before


def test_chinese_is_clean_text_in_one_script(driver, monkeypatch):
    monkeypatch.setattr(policy, "credible", lambda *_: True)  # the tiny model only guesses at this voice
    driver.hear(spoken("zh"), "zh")
    texts = [caption.text for caption in driver.captions()]
    assert any("\u4e00" <= character <= "\u9fff" for character in "".join(texts))
    for text in texts:
        assert "\ufffd" not in text and not re.search(r" [\u4e00-\u9fff]", text)
        assert OpenCC("t2s").convert(text) == text


def test_the_lecturer_switches_language(driver):
    driver.open()
    driver.play(ENGLISH)
    driver.worker.handle(bus.Configure("hall", bus.StreamOptions("de")))
    driver.play(spoken("de"))
    driver.close()
    english, german = (" ".join(c.text for c in driver.finals() if c.lang == lang) for lang in ("en", "de"))
    assert wer(script("en"), english) < 0.1
    assert "Guten Morgen" in german


def test_glossary_terms_are_spelled_right_and_appear_only_when_said(driver):
    glossary = tuple(map(Term, ["Kolmogorov", "Cholesky decomposition", "Lagrangian", "watershed", "Ozone"]))
    plain = driver.hear(spoken("terms"))
    assert not ("Kolmogorov" in plain and "Cholesky" in plain)
    driver.reset()
    text = driver.hear(np.concatenate([spoken("terms"), hiss(3), ENGLISH]), glossary=glossary)
    assert "Kolmogorov" in text and "Cholesky" in text
    assert not any(term.text in text for term in glossary[2:])
    lines = transcribe([pcm(spoken("terms"))], "en", driver.worker.model.whisper, glossary)
    assert "Kolmogorov" in " ".join(line.text for line in lines)


def test_a_recording_longer_than_a_window_loses_nothing_at_the_cuts(driver):
    lines = list(transcribe(read_audio(DEMO / "lecture.opus"), "en", driver.worker.model.whisper))
    assert wer((DEMO / "lecture.txt").read_text(), " ".join(line.text for line in lines)) < 0.06
    assert all(a.end <= b.start for a, b in pairwise(lines))
