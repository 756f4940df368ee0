"""Windows of audio through a Whisper model's encoder, and parts of what comes out."""

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import ctranslate2
import numpy as np

from engine.caption import SAMPLE_RATE
from engine.speech.spectrogram import HOP, Sound
from engine.speech.voice import Samples

STEP_S = 0.02
"""Of audio for each row that the encoder gives."""
SILENCE_AFTER_S = 1.5
SHORTEST_WINDOW_S, LONGEST_WINDOW_S = 10, 30


def encode(model: Any, sounds: Sequence[Sound]) -> Any:
    seconds = max(len(audio) for audio, _ in sounds) / SAMPLE_RATE + SILENCE_AFTER_S
    length = round(min(max(seconds, SHORTEST_WINDOW_S), LONGEST_WINDOW_S) * 2) * SAMPLE_RATE // 2
    features = np.empty((len(sounds), model.n_mels, length // HOP), np.float32)
    for (audio, spectrogram), row in zip(sounds, features, strict=True):
        spectrogram.write(audio, row)
    if model.device == "cpu" and len(sounds) > 1:  # a batch would be no faster, and take far more memory
        alone = (model.encode(ctranslate2.StorageView.from_array(row[None])) for row in features)
        return ctranslate2.StorageView.from_array(np.concatenate([np.array(each) for each in alone]))
    return model.encode(ctranslate2.StorageView.from_array(features))


def part_of(view: Any, index: int | slice) -> Any:
    """`view[index]` without a copy, wherever it lies. The library itself has no way to slice."""
    name = "__array_interface__" if view.device == "cpu" else "__cuda_array_interface__"
    layout, (count, *rest) = getattr(view, name), view.shape
    chosen = range(count)[index]
    first, shape = (chosen, rest) if isinstance(chosen, int) else (chosen.start, [len(chosen), *rest])
    address = layout["data"][0] + first * math.prod(rest) * np.dtype(layout["typestr"]).itemsize
    part = SimpleNamespace(whole=view, **{name: layout | {"data": (address, False), "shape": tuple(shape)}})
    return ctranslate2.StorageView.from_array(part)


def on_cpu(view: Any) -> Samples:
    return np.array(view.to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32))


def rows_of(encoded: Any, rows: list[int]) -> Any:
    return ctranslate2.StorageView.from_array(np.stack([on_cpu(part_of(encoded, row)) for row in rows]))
