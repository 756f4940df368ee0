"""What a reader saw of a live log: when each word settled, and how many were taken back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from omnisteval import Instance, YAALScorer
from rapidfuzz.distance import LCSseq

from engine.scoring.documents import Update
from engine.scoring.words import words


@dataclass
class Line:
    keys: list[str] = field(default_factory=list)
    settled: list[float] = field(default_factory=list)
    """For each word, since when it has been on the screen without a change."""
    erased: int = 0
    start: float = 0.0
    end: float = 0.0


def watch(updates: Iterable[Update], lang: str) -> list[Line]:
    lines: dict[int, Line] = {}
    for update in updates:
        old = lines.get(update.id, Line())
        keys = [word.key for word in words(update.text, lang)]
        new = Line(
            keys, [update.seen or 0.0] * len(keys), old.erased + len(old.keys), update.start, update.end
        )
        for was, now, size in LCSseq.editops(old.keys, keys).as_matching_blocks():
            new.settled[now : now + size] = old.settled[was : was + size]
            new.erased -= size
        lines[update.id] = new
    return [lines[number] for number in sorted(lines)]


def flicker(lines: Sequence[Line]) -> float:
    """Words that were shown and taken back, for each final word."""
    return sum(line.erased for line in lines) / max(1, sum(len(line.keys) for line in lines))


def yaal(lines: Sequence[Line]) -> float | None:
    """Yet Another Average Lagging, in seconds, with the lines as its segments."""
    instances = [
        Instance(
            reference=" ".join(line.keys),
            source_length=line.end - line.start,
            emission_ca=[moment - line.start for moment in line.settled],
        )
        for line in lines
        if line.keys and line.end > line.start
    ]
    return float(YAALScorer(computation_aware=True, is_longform=True)(instances)) if instances else None
