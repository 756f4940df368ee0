"""Subtitle cues from final lines: at most two rows of 42 columns, broken at sensible places."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from engine.caption import Caption, Word
from engine.languages import UNSPACED

ROW = 42
LONGEST_S, SHORTEST_S, LINGER_S = 7.0, 1.0, 0.4
LEAST_S = 0.1

_SPACED_WORD = re.compile(rf"\s*\S{{1,{ROW // 2}}}(?:\S{{1,{ROW // 2 - 1}}}(?!\S))?")
_UNSPACED_WORD = re.compile(rf"\s*(?:[A-Za-z0-9]{{1,{ROW // 2}}}|\S)[^\w\s]{{0,3}}")


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    rows: tuple[str, ...]


def timed_words(line: Caption) -> Sequence[Word]:
    """The line's own word times; for a translation or a correction, its time shared out by length."""
    if "".join(word.text for word in line.words) == line.text and all(
        _width(w.text) <= ROW for w in line.words
    ):
        return line.words
    texts = (_UNSPACED_WORD if line.lang in UNSPACED else _SPACED_WORD).findall(" ".join(line.text.split()))
    edges = list(accumulate(map(len, texts), initial=0))
    times = [line.start + (line.end - line.start) * edge / max(edges[-1], 1) for edge in edges]
    return [Word(text, start, end, 1.0) for text, start, end in zip(texts, times, times[1:], strict=False)]


def cues(lines: Iterable[Caption]) -> Iterator[Cue]:
    """In order and without overlap. A cue lingers where the next leaves it room."""
    held: Cue | None = None
    for line in lines:
        for cue in _split(timed_words(line)):
            if held:
                cue = replace(cue, start=max(cue.start, held.start + LEAST_S))
                yield _lingering(held, cue.start)
            held = cue
    if held:
        yield _lingering(held, float("inf"))


def _lingering(cue: Cue, next_start: float) -> Cue:
    return replace(cue, end=min(max(cue.end + LINGER_S, cue.start + SHORTEST_S), next_start))


def _split(words: Sequence[Word]) -> Iterator[Cue]:
    if not words:
        return
    rows = _rows(words)
    if rows and (words[-1].end - words[0].start <= LONGEST_S or len(words) == 1):
        yield Cue(words[0].start, words[-1].end, rows)
    else:
        cut = _best_cut(words, range(1, len(words)))
        yield from _split(words[:cut])
        yield from _split(words[cut:])


def _rows(words: Sequence[Word]) -> tuple[str, ...] | None:
    width = _width(_text(words))
    if width <= ROW or len(words) == 1:
        return (_text(words),)
    if width > 2 * ROW + 1:
        return None
    fitting = [
        i for i in range(1, len(words)) if max(_width(_text(words[:i])), _width(_text(words[i:]))) <= ROW
    ]
    if not fitting:
        return None
    cut = _best_cut(words, fitting)
    return _text(words[:cut]), _text(words[cut:])


def _best_cut(words: Sequence[Word], candidates: Iterable[int]) -> int:
    """Near the middle; rather after punctuation or at a pause, and not after an article or the like."""
    edges = list(accumulate((len(word.text) for word in words), initial=0))

    def cost(cut: int) -> float:
        before = words[cut - 1]
        punctuated = not before.text[-1].isalnum()
        pause_s = min(words[cut].start - before.end, 1.0)
        small_word = not punctuated and len(before.text.strip()) <= 3
        return abs(edges[cut] / edges[-1] - 0.5) - 0.3 * punctuated - 0.3 * pause_s + 0.12 * small_word

    return min(candidates, key=cost)


def _text(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words).strip()


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
