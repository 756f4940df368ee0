"""Reading a forced prefix in one parallel pass.

CTranslate2 reads a Whisper prompt in parallel up to the token named start-of-transcript, and on
while token ids lie between that one's and no-timestamps'. Text lies below that range, so a forced
prefix costs a full decoder step for each token, which is most of a streaming pass.

Giving the name to id 0 puts all text inside the range. One forced token must still lie outside it,
or the library insists on a timestamp first; the timestamp ids, which we never use, stand in for the
commonest tokens there. Only input embeddings move: the model computes what it did before.

A bias keeps the 1,600 control and timestamp tokens from being written. Passing them as a list at
each call costs, on a GPU, time that grows with the square of the batch.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

LAYOUT = 3
"""Part of a converted model's cache key."""

CONTEXT_TOKENS = 110

NEVER = -10_000.0  # within the range of float16

END = "<|endoftext|>"
START = "<|startoftranscript|>"
PREVIOUS = "<|startofprev|>"
NO_TIMESTAMPS = "<|notimestamps|>"


def rearrange(spec: Any) -> None:
    """Lay out a `WhisperSpec` as described above, before it is quantised and saved."""
    names = spec._vocabulary
    previous, no_timestamps = names.index(PREVIOUS), names.index(NO_TIMESTAMPS)
    original = spec.decoder.embeddings.weight
    inputs = original.copy()
    inputs[[0, previous]] = original[[previous, 0]]
    inputs[no_timestamps + 1] = original[no_timestamps]
    inputs[no_timestamps + 2 :] = original[1 : len(names) - no_timestamps - 1]
    spec.decoder.embeddings.weight = inputs
    spec.decoder.projection.bias = np.where(np.arange(len(names)) > names.index(END), NEVER, 0).astype("f4")
    names[names.index(START)], names[0] = names[0], START


def stock_names(vocabulary: list[str]) -> list[str]:
    """With the start token under its own id again."""
    names = list(vocabulary)
    if names[0] == START:
        start = names.index(END) + 1
        names[0], names[start] = names[start], names[0]
    return names


def without_bias(weights: bytes, vocabulary: list[str]) -> bytes:
    """In float16 the bias would swallow the differences between the tokens of languages."""
    bias = np.full(len(vocabulary) - vocabulary.index(END) - 1, NEVER, "f4").tobytes()
    return weights.replace(bias, bytes(len(bias)), 1)


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    parallel: int
    """How many ids are read in parallel. The rest are forced step by step, and lead the output."""

    @property
    def forced(self) -> int:
        return len(self.ids) - self.parallel


class PromptLayout:
    """Writes prompts for a rearranged model, or for one from the stock converter."""

    def __init__(self, vocabulary: list[str]) -> None:
        self._rearranged = vocabulary[0] == START
        self._previous = vocabulary.index(PREVIOUS)
        self._no_timestamps = vocabulary.index(NO_TIMESTAMPS)
        self.timestamps = range(self._no_timestamps + 1, len(vocabulary))
        self.end = vocabulary.index(END)
        self.to_suppress = range(0) if self._rearranged else range(self.end + 1, len(vocabulary))

    def inputs(self, tokens: list[int]) -> list[int]:
        """The ids under which the decoder reads these tokens."""
        if not self._rearranged:
            return tokens
        swapped = {0: self._previous, self._previous: 0}
        return [swapped.get(token, token) for token in tokens]

    def prompt(self, hints: Sequence[int], history: list[int], task: list[int], prefix: list[int]) -> Prompt:
        """History is cut so that `parallel` comes to CONTEXT_TOKENS: one search must agree on it."""
        tail = [*task, self._no_timestamps, *prefix]
        split = len(task) + 1
        if self._rearranged:
            split = max(i for i, token in enumerate(tail) if self._stand_in(token))
        room = max(0, CONTEXT_TOKENS - 1 - len(hints) - split)
        head = [self._previous, *hints, *history[max(0, len(history) - room) :]]
        ids = self.inputs(head + tail)
        if self._rearranged:
            ids[len(head) + split] = self._stand_in(tail[split])
        return Prompt(ids, len(head) + split)

    def _stand_in(self, token: int) -> int:
        """The token's second id among the timestamps, or 0 if it has none."""
        if token == self._no_timestamps:
            return self.timestamps[0]
        return self.timestamps[token] if 0 < token < len(self.timestamps) else 0


def read_vocabulary(folder: Path) -> list[str]:
    """Many published conversions date from when CTranslate2 wrote it as lines of text."""
    if (path := folder / "vocabulary.txt").exists():
        return path.read_bytes().decode().removesuffix("\n").split("\n")
    return list(json.loads((folder / "vocabulary.json").read_bytes()))
