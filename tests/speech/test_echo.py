"""The filter that takes a room's echo out."""

import numpy as np
import pytest

from app.live.demo import RECORDING
from engine.audio import read_audio
from engine.speech.echo import EchoFilter
from engine.speech.recording import _windows
from engine.speech.stream import SpeechStream
from engine.speech.voice import FRAME, Frame, as_samples
from tests.speech.driving import RATE, pcm

DRY = as_samples(b"".join(read_audio(RECORDING)))[: 1400 * FRAME]
LATER = slice(20 * RATE, None)


def convolved(response):
    return np.fft.irfft(np.fft.rfft(DRY, 1 << 20) * np.fft.rfft(response, 1 << 20))[: len(DRY)].astype("f4")


def in_a_room():
    """What a microphone hears where sound takes 0.8 s to die away, and the first 30 ms of that alone."""
    response = np.random.default_rng(0).normal(0, 0.015, RATE) * 10 ** (-3 * np.arange(RATE) / (0.8 * RATE))
    response[0] = 0.4
    return convolved(response), convolved(response[:480])


def cleaned(samples, frames_at_once=9):
    echo, rows = EchoFilter(), samples.reshape(-1, FRAME)
    frames = [Frame(index * FRAME, row, True) for index, row in enumerate(rows)]
    steps = (echo.clean(frames[at : at + frames_at_once]) for at in range(0, len(frames), frames_at_once))
    return np.concatenate([frame.samples for step in steps for frame in step])


@pytest.mark.parametrize("frames_at_once", [1, 9, 800])
def test_the_echo_is_lessened_and_the_voice_keeps_its_time(frames_at_once):
    heard, early = in_a_room()
    before, after = (np.var((each - early)[LATER]) for each in (heard, cleaned(heard, frames_at_once)))
    assert after < 0.6 * before


def test_a_near_microphone_is_left_as_it_is_also_after_a_far_one():
    assert np.array_equal(cleaned(DRY), DRY)
    assert np.array_equal(cleaned(np.concatenate([in_a_room()[0], DRY]))[len(DRY) :][LATER], DRY[LATER])


def test_silence_a_tone_and_clipping_give_no_louder_sound():
    tone = np.sin(np.arange(300 * FRAME) / 5).astype("f4")
    sound = np.concatenate([0 * tone, np.sign(tone), 0 * tone, 1e-4 * tone, in_a_room()[0]])
    assert np.abs(cleaned(sound)).max() < 3


def test_whisper_gets_the_cleaned_sound_live_and_in_recordings():
    heard, early = in_a_room()
    stream, sound = SpeechStream("en", lambda _: []), pcm(32768 * heard)
    stream.backlog.feed(0, sound, 0)
    stream.request()
    for window in (stream._window, next(_windows([sound]))):
        at = np.concatenate([np.arange(frame.offset, frame.offset + FRAME) for frame in window.frames])
        assert np.var(window.audio() - early[at]) < 0.8 * np.var(heard[at] - early[at])
