"""A reference or a hypothesis, whatever file it came from."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from msgspec import Struct

from engine import caption
from engine.scoring.words import Word, words
from engine.translation.sentences import sentences

LONGEST_SEGMENT_BYTES = 700
"""A longer line is a paragraph. In UTF-8, a sentence takes about as many bytes in any language."""

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


class Update(Struct):
    """A row of a caption log. Other systems' logs need only `id` and `text`."""

    id: int
    text: str
    lang: str | None = None
    source: str | None = None
    seq: int = 0
    final: bool = True
    start: float = 0.0
    end: float = 0.0
    words: tuple[caption.Word, ...] = ()
    seen: float | None = None
    """Seconds from the start of the audio until the update came."""


@dataclass(frozen=True)
class Document:
    lines: Sequence[str]
    """Cleaned, and about a sentence each."""
    timed: Sequence[tuple[str, float]] = ()
    """The same text in pieces, each with the moment at which it had been said."""
    updates: Sequence[Update] = ()
    """Of a live log."""

    @property
    def text(self) -> str:
        return " ".join(self.lines)

    @property
    def segments(self) -> list[str]:
        return [
            segment
            for line in filter(None, self.lines)
            for segment in (sentences(line) if len(line.encode()) > LONGEST_SEGMENT_BYTES else [line])
        ]

    def ends_of(self, own_words: Sequence[Word], lang: str) -> list[float]:
        """When each of the text's words had been said. Pieces and words differ, so letters are counted."""
        edges = list(accumulate(sum(map(_letters, words(cleaned(text), lang))) for text, _ in self.timed))
        last = len(edges) - 1
        return [
            self.timed[min(bisect_left(edges, end), last)][1] for end in accumulate(map(_letters, own_words))
        ]


def cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def _letters(word: Word) -> int:
    return sum(map(str.isalnum, word.key))
