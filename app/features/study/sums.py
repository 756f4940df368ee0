"""Sums of visits or answers, and the means and 95% confidence intervals that follow from them."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from app.features.study.withholding import Labels, blocks_of

K = TypeVar("K")

Z = 1.959964


class Sums(NamedTuple):
    n: int = 0
    total: float = 0
    """Of ratings, of delays, or of the seconds for which visits were visible."""
    squares: float = 0
    hidden: float = 0
    """Seconds for which the visits' pages were open but out of sight."""

    def plus(self, other: "Sums") -> "Sums":
        return Sums(self[0] + other[0], self[1] + other[1], self[2] + other[2], self[3] + other[3])

    def minus(self, other: "Sums") -> "Sums":
        return Sums(self[0] - other[0], self[1] - other[1], self[2] - other[2], self[3] - other[3])

    @property
    def mean(self) -> float | None:
        return self.total / self.n if self.n else None


NOTHING = Sums()


class Estimate(NamedTuple):
    n: int
    mean: float
    low: float | None = None
    high: float | None = None


def of_value(value: float, times: int = 1) -> Sums:
    return Sums(times, times * value, times * value * value)


def summed(parts: Iterable[Sums]) -> Sums:
    return Sums(*map(sum, zip(*parts, strict=True)))


def collected(parts: Iterable[tuple[K, Sums]]) -> dict[K, Sums]:
    by_key: dict[K, Sums] = {}
    for key, sums in parts:
        by_key[key] = by_key[key].plus(sums) if key in by_key else sums
    return by_key


def in_blocks(parts: Iterable[tuple[Labels, Sums]]) -> dict[Labels, Sums]:
    cells = collected(parts)
    block_of = blocks_of({labels: sums.n for labels, sums in cells.items()})
    return collected((block, cells[labels]) for labels, block in block_of.items())


def rating(sums: Sums) -> Estimate | None:
    """With Student's interval, cut off at the ends of the scale."""
    if not sums.n:
        return None
    mean = sums.total / sums.n
    variance = max(sums.squares - sums.n * mean * mean, 0) / (sums.n - 1)
    margin = _t_quantile(sums.n - 1) * math.sqrt(variance / sums.n)
    return Estimate(sums.n, mean, max(mean - margin, 1), min(mean + margin, 5))


def pooled(sums: Sums) -> Estimate | None:
    """Over several questions. One person's answers are not independent, so there is no interval."""
    return Estimate(sums.n, sums.total / sums.n) if sums.n else None


def share(sums: Sums) -> Estimate | None:
    """Of right answers, with Wilson's interval."""
    if not (n := sums.n):
        return None
    right = sums.total / n
    centre = (right + Z * Z / (2 * n)) / (1 + Z * Z / n)
    margin = Z * math.sqrt(right * (1 - right) / n + Z * Z / (4 * n * n)) / (1 + Z * Z / n)
    return Estimate(n, right, max(centre - margin, 0), min(centre + margin, 1))


def _t_quantile(freedom: int) -> float:
    """Fisher's series, within 0.001 from four degrees on. SciPy's import would stall the first page."""
    terms = (Z, 2.372272, 2.822499, 2.555850, 1.589534)
    return sum(term / float(freedom) ** power for power, term in enumerate(terms))
