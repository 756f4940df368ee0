"""Taking a room's echo out of speech, by weighted prediction error (Nakatani et al. 2010).

Echo is the part of each frequency that the last half second predicts. The filter is learnt from the lecture
itself, and looks only backwards, so it adds no delay. Where it predicts nothing, the audio stays untouched.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engine.speech.voice import FRAME, Frame, Samples

Spectra = NDArray[np.complex64]

TAPS = 16
PAST = (TAPS + 1) * FRAME
LESSON = 64 * FRAME
"""So many samples lie between two updates of the filter."""
ROOM_MEMORY, GAIN_MEMORY = 0.97, 0.7
"""What is left of the lessons so far after each new one."""
SOFTEST, DAMPING = 1e-3, 5e-3
USED_FROM_DB, WHOLE_FROM_DB = 0.4, 0.7
"""Of what the filter takes off audio that it has not learnt from. A near microphone gives about 0.3."""

_SHAPE = np.sqrt(np.hanning(2 * FRAME + 1)[:-1]).astype(np.float32)


class EchoFilter:
    def __init__(self) -> None:
        self._samples = np.zeros(PAST, np.float32)
        """What has not been learnt from yet, after `PAST` samples that have."""
        self._products = np.zeros((FRAME + 1, TAPS, TAPS + 1), np.complex64)
        self._filter: Spectra | None = None
        self._gain_db: float | None = None

    @property
    def strength(self) -> float:
        """From 0 for a near microphone to 1 in an echoing room."""
        return float(np.interp(self._gain_db or 0.0, (USED_FROM_DB, WHOLE_FROM_DB), (0, 1)))

    def clean(self, frames: Sequence[Frame]) -> list[Frame]:
        """The speech that follows the last call's. The more of it comes at once, the more is learnt first."""
        samples = np.concatenate([self._samples[-PAST:], *(frame.samples for frame in frames)])
        self._samples = np.concatenate([self._samples, samples[PAST:]])
        while len(self._samples) >= PAST + LESSON:
            self._learn(_spectra(self._samples[: PAST + LESSON]))
            self._samples = self._samples[LESSON:]
        if self._filter is None or not (frames and self.strength):
            return list(frames)
        echo = (sliding_window_view(_spectra(samples), TAPS, axis=1) @ self._filter)[..., 0]
        halves = np.fft.irfft(echo.T) * _SHAPE
        rows = samples[PAST:].reshape(-1, FRAME) - self.strength * (halves[:-1, FRAME:] + halves[1:, :FRAME])
        return [
            Frame(frame.offset, row, frame.voiced)
            for frame, row in zip(frames, rows.astype(np.float32), strict=True)
        ]

    def _learn(self, spectra: Spectra) -> None:
        runs = np.ascontiguousarray(sliding_window_view(spectra, TAPS + 1, axis=1))
        past, present = runs[..., :TAPS], runs[..., TAPS]
        floor = SOFTEST * _power(spectra).mean(axis=1, keepdims=True) + 1e-10
        left = heard = _power(present) + floor
        if self._filter is not None:
            left = _power(present - (past @ self._filter)[..., 0]) + floor
            gain_db = 10 * float(np.log10(heard / left).mean())
            before_db = gain_db if self._gain_db is None else self._gain_db
            self._gain_db = GAIN_MEMORY * before_db + (1 - GAIN_MEMORY) * gain_db
        # Soft moments count most, since they are nearly all echo.
        weights = 3 / (left + np.roll(left, 1, axis=0) + np.roll(left, -1, axis=0))
        weighted = (past.conj() * weights[..., None]).transpose(0, 2, 1)
        self._products = ROOM_MEMORY * self._products + weighted @ runs
        square, wanted = self._products[..., :TAPS], self._products[..., TAPS:]
        damping = DAMPING * np.trace(square, axis1=1, axis2=2).real / TAPS + 1e-6
        self._filter = np.linalg.solve(square + damping[:, None, None] * np.eye(TAPS, dtype="f4"), wanted)


def _spectra(samples: Samples) -> Spectra:
    """A row for each frequency, and a column for each pair of neighbouring frames."""
    pairs = sliding_window_view(samples, 2 * FRAME)[::FRAME]
    return np.ascontiguousarray(np.fft.rfft(pairs * _SHAPE).T, np.complex64)


def _power(spectra: Spectra) -> Samples:
    return np.asarray(spectra.real**2 + spectra.imag**2, np.float32)
