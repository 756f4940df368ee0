"""Which language a stretch of audio is in, read from what Whisper's encoder has made of it anyway.

The decoder attends to that stretch alone. That needs no further encoding, and is more often right than
hearing so short a stretch by itself. It works up to whisper-small, but large-v3-turbo calls
German stretches English.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from engine.models import prefix
from engine.models.device import Device
from engine.speech.encoding import STEP_S, encode, on_cpu, part_of
from engine.speech.spectrogram import Sound

Odds = dict[str, float]
"""The logarithm of each language's probability."""
Stretch = tuple[float, float]
"""A start in a window, and a length, in seconds."""

JAVANESE = "jw", "jv"  # Whisper's code for it, and everybody else's
LEAST_PROBABILITY = 1e-9


def language_of(token: str) -> str:
    return token.strip("<|>").replace(*JAVANESE)


class Identifier:
    """It loads a model of its own, since a rearranged one cannot begin with the start token."""

    def __init__(self, folder: Path, device: Device, workers: int, shares_encoder: bool) -> None:
        self._shares_encoder, vocabulary = shares_encoder, prefix.read_vocabulary(folder)
        with (folder / "model.bin").open("rb") as file:
            weights = file if device.name == "cpu" else prefix.without_bias(file.read(), vocabulary)
            self._model = ctranslate2.models.Whisper(
                folder.name,
                device.name,
                compute_type=device.compute_type,
                intra_threads=1,
                inter_threads=workers,
                files={
                    "model.bin": weights,
                    "config.json": (folder / "config.json").read_bytes(),
                    "vocabulary.json": json.dumps(prefix.stock_names(vocabulary)).encode(),
                },
            )

    def sounds(self, encoded: Any, asked: dict[int, Sound]) -> list[Any]:
        """What `odds` takes, for some rows of the speech model's batch."""
        if self._shares_encoder:
            return [part_of(encoded, row) for row in asked]
        own = encode(self._model, list(asked.values()))
        return [part_of(own, row) for row in range(len(asked))]

    def odds(self, stretches: Sequence[tuple[Any, Stretch]]) -> list[Odds]:
        """Stretches of one length share a batch."""
        parts = [
            on_cpu(
                part_of(sound, slice(round(start / STEP_S), round(start / STEP_S) + round(length / STEP_S)))
            )
            for sound, (start, length) in stretches
        ]
        # The library would take exactly so many rows for a spectrogram, and encode them again.
        parts = [part[:-1] if len(part) == self._model.n_mels else part for part in parts]
        found: dict[int, Odds] = {}
        for length in set(map(len, parts)):
            rows = [row for row, each in enumerate(parts) if len(each) == length]
            batch = ctranslate2.StorageView.from_array(np.stack([parts[row] for row in rows]))
            for row, result in zip(rows, self._model.detect_language(batch), strict=True):
                found[row] = {language_of(token): math.log(max(p, LEAST_PROBABILITY)) for token, p in result}
        return [found[row] for row in range(len(parts))]

    def odds_in(self, sound: Any, stretches: Sequence[Stretch]) -> list[Odds]:
        return self.odds([(sound, stretch) for stretch in stretches])
