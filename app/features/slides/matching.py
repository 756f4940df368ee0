"""Which page a speaker is on, from their words: a hidden Markov model whose states are the pages.

Pages are numbered from 1. Those with no words of their own, such as pictures, are never chosen.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

STEM = 6
FROM_THE_PAGE = 0.5
"""The share of a speaker's telling words that come from the page that is up."""
SMALLEST_PAGE = 12
"""Words. A heading alone would otherwise outweigh each full page that repeats it."""
MOVES = {0: 0.8, 1: 0.15, 2: 0.04, -1: 0.009}
"""How likely a step of so many pages is between two lines. The rest goes to any page."""
ANYWHERE = 1 - sum(MOVES.values())
SURE_OF_NEXT, SURE_OF_OTHER = 0.5, 0.85
LINES_AHEAD, LINES_BACK = 2, 3
"""For how many lines in a row a page other than the next must be the likeliest."""
STRONGEST_LINE = 2.25
"""No line alone counts for more, as a logarithm: a speaker may quote another page in passing."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]{{2,}})")


def stems(text: str, common: Collection[str]) -> set[str]:
    """The beginnings of words, or pairs of characters where there are no spaces."""
    found: set[str] = set()
    for run, word in _WORD.findall(text.casefold()):
        pieces = [word] if word else [run[place : place + 2] for place in range(len(run) - 1)]
        found.update(piece.removesuffix("s")[:STEM] for piece in pieces if piece not in common)
    return found


class Index:
    """What each word says for each page."""

    def __init__(self, texts: Sequence[str], common: Collection[str]) -> None:
        self._common = common
        own = _own_stems([stems(text, common) for text in texts])
        self.pages = list(own)
        shares = [1 / max(len(words), SMALLEST_PAGE) for words in own.values()]
        places: defaultdict[str, list[int]] = defaultdict(list)
        for place, words in enumerate(own.values()):
            for word in words:
                places[word].append(place)
        self._weights: dict[str, list[tuple[int, float]]] = {}
        odds = FROM_THE_PAGE / (1 - FROM_THE_PAGE)
        for word, on in places.items():
            usual = sum(shares[place] for place in on) / len(shares)
            self._weights[word] = [(place, math.log1p(odds * shares[place] / usual)) for place in on]

    def evidence(self, line: str) -> Vector:
        """For each of `pages`, the logarithm of how much likelier it makes the line."""
        total = np.zeros(len(self.pages))
        for word in stems(line, self._common):
            for place, weight in self._weights.get(word, ()):
                total[place] += weight
        return total * STRONGEST_LINE / max(total.max(initial=0), STRONGEST_LINE)

    def belief(self, page: int) -> Vector:
        """At the start, with `page` up."""
        start = np.zeros(len(self.pages))
        start[np.searchsorted(self.pages[:-1], page)] = 1
        return start


class Follower:
    """Hears a lecture line by line. Only the next page is turned to on the strength of one line."""

    def __init__(self, index: Index, page: int = 1) -> None:
        self.page, self._index = page, index
        self._belief = index.belief(page) if index.pages else np.zeros(0)
        self._favourite, self._favoured_for = page, 0

    def hear(self, line: str) -> int:
        evidence = self._index.evidence(line)
        if not evidence.any():
            return self.page
        belief = ANYWHERE / len(evidence) + sum(
            p * _moved(self._belief, step, 0) for step, p in MOVES.items()
        )
        belief = belief * np.exp(evidence - evidence.max())
        self._belief = belief / belief.sum()
        best = int(self._belief.argmax())
        page, sureness = self._index.pages[best], self._belief[best]
        is_next = page > self.page and (best == 0 or self._index.pages[best - 1] <= self.page)
        self._favourite, self._favoured_for = page, self._favoured_for + 1 if page == self._favourite else 1
        needed = LINES_AHEAD if page > self.page else LINES_BACK
        confirmed = self._favoured_for >= needed and sureness > SURE_OF_OTHER
        if evidence[best] and (confirmed or (is_next and sureness > SURE_OF_NEXT)):
            self.page = page
        return self.page


def align(index: Index, lines: Sequence[str], page: int = 1) -> list[int]:
    """The page of each line, with the whole lecture known: the likeliest path."""
    count = len(index.pages)
    if not count or not lines:
        return [page] * len(lines)
    score = np.log(index.belief(page) + ANYWHERE / count)
    here, steps = np.arange(count), np.array(list(MOVES))
    came_from = np.empty((len(lines), count), np.int16)
    for number, line in enumerate(lines):
        ways = np.array([math.log(p) + _moved(score, step, -np.inf) for step, p in MOVES.items()])
        near, leap = ways.max(axis=0), score.max() + math.log(ANYWHERE / count)
        came_from[number] = np.where(near >= leap, here - steps[ways.argmax(axis=0)], score.argmax())
        score = np.maximum(near, leap) + index.evidence(line)
    path = [int(score.argmax())]
    for row in came_from[:0:-1]:
        path.append(int(row[path[-1]]))
    return [index.pages[place] for place in reversed(path)]


def _own_stems(pages: list[set[str]]) -> dict[int, set[str]]:
    """By page. A slide that builds up owns only what it adds, and no page owns what most of them say."""
    spread = Counter(word for words in pages for word in words)
    everywhere = {word for word, count in spread.items() if count > max(3, 0.6 * len(pages))}
    own = {
        number: (words - before if words >= before else words) - everywhere
        for number, (before, words) in enumerate(zip([set(), *pages], pages, strict=False), 1)
    }
    return {number: words for number, words in own.items() if words}


def _moved(values: Vector, step: int, empty: float) -> Vector:
    padding = np.full(abs(step), empty)
    return np.concatenate([padding, values, padding])[abs(step) - step :][: len(values)]
