"""Decoded frames of any rate and any channels as 16 kHz mono."""

from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray

from engine.caption import SAMPLE_RATE

CANCELS_BELOW = 0.25
"""A sum with less than this share of the power that other signs would give."""
UNUSED_BELOW = 0.01
"""A channel with less than this share of the strongest one's energy."""


class Downmix:
    """For frames of one format. Every channel counts, whichever loudspeaker the file means it for.

    FFmpeg's own downmix leaves out the fourth of six channels, and two in opposite phase cancel.
    """

    def __init__(self, channels: int) -> None:
        self._resampler = av.AudioResampler("s16", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE)
        self._signs, self._energy = np.ones(channels, np.float32), np.zeros(channels)

    def feed(self, frame: av.AudioFrame | None) -> Iterator[bytes]:
        """A second at a time. None ends the audio."""
        for block in self._resampler.resample(frame):
            samples = np.asarray(block.to_ndarray(), np.int16).reshape(block.samples, -1)
            yield self._mixed(samples).tobytes()

    def _mixed(self, samples: NDArray[np.int16]) -> NDArray[np.int16]:
        if len(self._signs) == 1:
            return samples
        columns = samples.astype(np.float32)
        products = columns.T @ columns
        strongest = products.diagonal().argmax()
        aligned = np.where(products[strongest] < 0, -1, 1).astype(np.float32) * self._signs[strongest]
        if self._signs @ products @ self._signs < CANCELS_BELOW * (aligned @ products @ aligned):
            self._signs = aligned
        self._energy += products.diagonal()
        used = int(np.count_nonzero(self._energy >= UNUSED_BELOW * self._energy.max()))
        return np.clip(np.rint(columns @ self._signs / used), -32768, 32767).astype("<i2")
