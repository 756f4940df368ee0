"""Ratings by people: z-scores, and how far raters agree. A unit is the ratings of one item."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np


def z_scores(ratings: Sequence[float]) -> list[float | None]:
    """Of one rater's ratings. Someone who has always said the same has none."""
    if len(set(ratings)) < 2:
        return [None] * len(ratings)
    scores: list[float | None] = ((np.array(ratings) - np.mean(ratings)) / np.std(ratings, ddof=1)).tolist()
    return scores


def kappa(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Fleiss' kappa, where items may have any number of raters. None if nothing can be said."""
    shared = [Counter(unit) for unit in units if len(unit) > 1]
    overall = sum(shared, Counter[Hashable]())
    if len(overall) < 2:
        return None
    observed = sum(_equal_pairs(unit) for unit in shared) / len(shared)
    by_chance = sum((count / overall.total()) ** 2 for count in overall.values())
    return (observed - by_chance) / (1 - by_chance)


def _equal_pairs(unit: Counter[Hashable]) -> float:
    return sum(count * (count - 1) for count in unit.values()) / (unit.total() * (unit.total() - 1))


def alpha(units: Iterable[Sequence[float]]) -> float | None:
    """Krippendorff's alpha for interval data, in which a near miss counts as nearly agreed."""
    shared = [unit for unit in units if len(unit) > 1]
    ratings = [rating for unit in shared for rating in unit]
    if len(set(ratings)) < 2:
        return None
    return 1 - sum(map(_disagreement, shared)) / _disagreement(ratings)


def _disagreement(ratings: Sequence[float]) -> float:
    mean = sum(ratings) / len(ratings)
    return sum((rating - mean) ** 2 for rating in ratings) * len(ratings) / (len(ratings) - 1)
