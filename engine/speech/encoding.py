"""Windows of audio through a Whisper model's encoder."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from engine.caption import SAMPLE_RATE
from engine.speech.voice import Samples

STEP_S = 0.02
"""Of audio for each row that the encoder gives."""
SILENCE_AFTER_S = 1.5
SHORTEST_WINDOW_S, LONGEST_WINDOW_S = 10, 30

_features = cache(FeatureExtractor)


def encode(model: Any, windows: Sequence[Samples]) -> Any:
    seconds = max(len(audio) for audio in windows) / SAMPLE_RATE + SILENCE_AFTER_S
    length = round(min(max(seconds, SHORTEST_WINDOW_S), LONGEST_WINDOW_S) * 2) * SAMPLE_RATE // 2
    features = _features(feature_size=model.n_mels)
    mels = [features(np.pad(audio, (0, length - len(audio))), padding=0) for audio in windows]
    return model.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(mels)))


def on_cpu(view: Any) -> Samples:
    return np.array(view.to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32))


def rows_of(encoded: Any, rows: list[int]) -> Any:
    return ctranslate2.StorageView.from_array(on_cpu(encoded)[rows])
