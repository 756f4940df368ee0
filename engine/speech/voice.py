"""Voice activity: which 32 ms frames Whisper gets to hear, and where speech breaks off."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from faster_whisper.vad import get_vad_model
from numpy.typing import NDArray

from engine.caption import SAMPLE_RATE

Samples = NDArray[np.float32]

FRAME = 512
CONTEXT = 64  # Silero reads each frame with the end of the one before

STARTS_ABOVE, GOES_ON_ABOVE = 0.5, 0.3
AIMED_PEAK, MOST_GAIN, PEAK_DECAY = 0.5, 30.0, 0.965
LEAD_FRAMES = 10
TRAIL_FRAMES = 12
BREAK_FRAMES = 38


@dataclass(frozen=True, slots=True)
class Frame:
    offset: int
    samples: Samples
    voiced: bool


@dataclass(frozen=True, slots=True)
class Break:
    """Nobody has spoken for a while, or the audio stops: what was said is complete."""


def as_samples(pcm: bytes) -> Samples:
    return np.asarray(np.frombuffer(pcm, "<i2") / 32768, np.float32)


class VoiceGate:
    """Lets speech through with a little of the quiet around it."""

    def __init__(self, offset: int = 0) -> None:
        self._session = get_vad_model().session
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        self._unread: Samples = np.zeros(CONTEXT, np.float32)
        self._offset = offset
        self._peak = 0.0
        self._lead: deque[Frame] = deque(maxlen=LEAD_FRAMES)
        self._quiet_frames = BREAK_FRAMES

    @property
    def undecided_from(self) -> int:
        """Audio before this offset has been let through, or never will be."""
        return self._lead[0].offset if self._lead else self._offset

    @property
    def speaking(self) -> bool:
        return self._quiet_frames < TRAIL_FRAMES

    def feed(self, pcm: bytes) -> Iterator[Frame | Break]:
        samples = np.concatenate([self._unread, as_samples(pcm)])
        count = (len(samples) - CONTEXT) // FRAME
        self._unread = samples[count * FRAME :]
        if not count:
            return
        rows = np.lib.stride_tricks.sliding_window_view(samples, CONTEXT + FRAME)[::FRAME].copy()
        inputs = {"input": self._levelled(rows), **self._state}
        voice, self._state["h"], self._state["c"] = self._session.run(None, inputs)
        for row, probability in zip(rows, voice.ravel(), strict=True):
            threshold = GOES_ON_ABOVE if self.speaking else STARTS_ABOVE
            frame = Frame(self._offset, row[CONTEXT:], bool(probability > threshold))
            self._offset += FRAME
            self._quiet_frames = 0 if frame.voiced else self._quiet_frames + 1
            self._lead.append(frame)
            if self._quiet_frames <= TRAIL_FRAMES:
                yield from self._lead
                self._lead.clear()
            elif self._quiet_frames == BREAK_FRAMES:
                yield Break()

    def finish(self) -> Iterator[Frame | Break]:
        """The audio stops here. This gate takes no more."""
        yield from self.feed(bytes(2 * (-(len(self._unread) - CONTEXT) % FRAME)))
        yield Break()

    def _levelled(self, rows: Samples) -> Samples:
        """After a loud voice Silero takes a soft one for background, such as a question from the floor."""
        gains = []
        for peak in np.abs(rows).max(axis=1).tolist():
            self._peak = max(self._peak * PEAK_DECAY, peak, AIMED_PEAK / MOST_GAIN)
            gains.append(AIMED_PEAK / self._peak)
        return rows * np.array(gains, np.float32)[:, None]


def voiced_seconds(pcm: Iterable[bytes]) -> Iterator[float]:
    """How much voice each chunk has. Digital silence is passed over, which is much quicker."""
    gate = VoiceGate()
    for chunk in pcm:
        if chunk.strip(b"\0"):
            yield (
                sum(isinstance(item, Frame) and item.voiced for item in gate.feed(chunk))
                * FRAME
                / SAMPLE_RATE
            )
