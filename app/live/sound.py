"""Level, clipping and silence of the audio that arrives."""

import math
from typing import Literal

import numpy as np

from engine.caption import SAMPLE_RATE

SILENT_BELOW = 0.005
"""A peak of -46 dB: a muted or unplugged microphone, or an empty room."""
SILENT_AFTER_S = 20
CLIPPED_FROM = 0.98
CLIPPED_SHARE = 0.005
CLIPPING_SHOWN_S = 4


class SoundMeter:
    """Counts in seconds of audio, so a pause is no silence."""

    def __init__(self) -> None:
        self.peak = 0.0
        self._since_sound_s = 0.0
        self._since_clipping_s = math.inf

    def measure(self, pcm: bytes) -> None:
        samples = np.abs(np.frombuffer(pcm, "<i2") / 32768)
        seconds = len(samples) / SAMPLE_RATE
        self.peak = float(samples.max())
        clipped = np.mean(samples >= CLIPPED_FROM) > CLIPPED_SHARE
        self._since_sound_s = self._since_sound_s + seconds if self.peak < SILENT_BELOW else 0
        self._since_clipping_s = 0 if clipped else self._since_clipping_s + seconds

    @property
    def warning(self) -> Literal["silence", "clipping"] | None:
        if self._since_sound_s > SILENT_AFTER_S:
            return "silence"
        return "clipping" if self._since_clipping_s < CLIPPING_SHOWN_S else None
