"""Which language a stretch of audio is in, read from what Whisper's encoder has made of it anyway.

The decoder attends to that stretch alone. That needs no further encoding, and is more often right than
hearing so short a stretch by itself.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np

from engine.models import prefix
from engine.speech.voice import Samples

Odds = dict[str, float]
"""The logarithm of each language's probability."""
Stretch = tuple[float, float]
"""A start in a window, and a length, in seconds."""

JAVANESE = "jw", "jv"  # Whisper's code for it, and everybody else's
LEAST_PROBABILITY = 1e-9


def language_of(token: str) -> str:
    return token.strip("<|>").replace(*JAVANESE)


class Identifier:
    """A second copy of the model, since the rearranged one cannot begin with the start token."""

    def __init__(self, folder: Path, vocabulary: list[str], device: str, threads: int, workers: int) -> None:
        with (folder / "model.bin").open("rb") as weights:
            files = {
                "model.bin": weights,
                "config.json": (folder / "config.json").read_bytes(),
                "vocabulary.json": json.dumps(prefix.stock_names(vocabulary)).encode(),
            }
            # Not in float16, where the bias on control tokens would swallow their differences.
            self._model = ctranslate2.models.Whisper(
                folder.name,
                device,
                compute_type="int8_float32" if device == "cpu" else "float32",
                intra_threads=threads,
                inter_threads=workers,
                files=files,
            )

    def odds(self, stretches: Sequence[Samples]) -> list[Odds]:
        """For rows of the encoder's output. Those of one length share a batch."""
        found: dict[int, Odds] = {}
        for length in set(map(len, stretches)):
            rows = [row for row, each in enumerate(stretches) if len(each) == length]
            batch = ctranslate2.StorageView.from_array(np.stack([stretches[row] for row in rows]))
            for row, result in zip(rows, self._model.detect_language(batch), strict=True):
                found[row] = {language_of(token): math.log(max(p, LEAST_PROBABILITY)) for token, p in result}
        return [found[row] for row in range(len(stretches))]
