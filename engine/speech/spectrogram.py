"""Whisper's log-mel spectrogram of a window that grows at its end and is cut at its start."""

from functools import cache

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.lib.stride_tricks import sliding_window_view

from engine.caption import SAMPLE_RATE
from engine.speech.voice import Samples

HOP, REACH = 160, 200
"""Samples between two columns, and on each side of a column."""
SILENCE = -10.0
RANGE = 8.0

_SHAPE = np.hanning(2 * REACH + 1)[:-1].astype(np.float32)


class Spectrogram:
    """Each column is computed once. After a cut they keep their places, which are 10 ms late at most."""

    def __init__(self) -> None:
        self._first = 0
        """The sample in the middle of the first column."""
        self._complete: dict[int, Samples] = {}
        """By the number of bands, the columns that lie wholly within the audio so far."""

    def drop(self, samples: int) -> None:
        count = -((self._first - samples) // HOP)
        self._first += count * HOP - samples
        self._complete = {bands: columns[:, count:] for bands, columns in self._complete.items()}

    def write(self, audio: Samples, features: Samples) -> None:
        """Fill `features`, of bands by columns, for the window's audio followed by silence."""
        bands, width = features.shape
        known = self._complete.get(bands, features[:, :0])
        start = self._first + known.shape[1] * HOP - REACH
        rest = np.pad(audio[max(start, 0) :], (max(-start, 0), 2 * REACH))
        spectra = np.fft.rfft(sliding_window_view(rest, 2 * REACH)[::HOP] * _SHAPE)
        power = _filters(bands) @ (spectra.real**2 + spectra.imag**2).T
        columns = np.concatenate([known, np.log10(np.maximum(power, 10**SILENCE))], axis=1, dtype=np.float32)
        self._complete[bands] = columns[:, : max(0, (len(audio) - self._first - REACH) // HOP + 1)]
        columns = columns[:, :width]
        features[:, : columns.shape[1]], features[:, columns.shape[1] :] = columns, SILENCE
        np.maximum(features, columns.max() - RANGE, out=features)
        features += 4
        features /= 4


Sound = tuple[Samples, Spectrogram]


@cache
def _filters(bands: int) -> Samples:
    return np.asarray(FeatureExtractor.get_mel_filters(SAMPLE_RATE, 2 * REACH, bands), np.float32)
