"""What a task's ratings come to. Plain functions over items and ratings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from app.features.quality.tasks import QUESTIONS, Answers, Item, Kind
from engine.scoring.ratings import alpha, kappa, z_scores
from engine.scoring.significance import sign_test

ByRater = Mapping[int, Mapping[int, Answers]]
"""By the rater's number, then by item."""


class Rating(NamedTuple):
    rater: int
    item: Item
    value: int
    z: float | None


@dataclass(frozen=True)
class Means:
    """Of one system. Each line weighs the same, however many have rated it."""

    lines: int
    raw: float | None
    z: float | None


@dataclass(frozen=True)
class Result:
    """Of one question."""

    ratings: list[Rating]
    systems: list[Means]
    """Empty for a preference, which has `votes` instead."""
    votes: Counter[int]
    p: float | None
    """The sign test between two systems, over the lines."""
    shared_items: int
    kappa: float | None
    alpha: float | None
    rater_means: dict[int, float]


def results(kind: Kind, items: Sequence[Item], by_rater: ByRater) -> dict[str, Result]:
    return {
        question: _result(kind, list(_ratings(question, items, by_rater))) for question in QUESTIONS[kind]
    }


def _ratings(question: str, items: Sequence[Item], by_rater: ByRater) -> Iterator[Rating]:
    for rater, answers in by_rater.items():
        rated = [item for item in items if answers.get(item.id)]
        values = [answers[item.id][question] for item in rated]
        yield from (Rating(rater, *each) for each in zip(rated, values, z_scores(values), strict=True))


def _result(kind: Kind, ratings: list[Rating]) -> Result:
    by_item: defaultdict[int, list[Rating]] = defaultdict(list)
    for rating in ratings:
        by_item[rating.item.id].append(rating)
    units = [[rating.value for rating in unit] for unit in by_item.values()]
    if kind == "pairwise":
        systems, votes = [], Counter(rating.value for rating in ratings)
        pairs = [(float(unit.count(0)), float(unit.count(1))) for unit in units]
    else:
        first, second = (
            [unit for unit in by_item.values() if unit[0].item.system == each] for each in (0, 1)
        )
        systems, votes = [_means(first), _means(second)], Counter()
        pairs = _paired(first, second)
    # On the slider raters use the range differently, so they are compared by their z-scores.
    spread = [[each.z for each in unit if each.z is not None] for unit in by_item.values()]
    return Result(
        ratings,
        systems,
        votes,
        p=sign_test(*zip(*pairs, strict=True)) if pairs else None,
        shared_items=sum(len(unit) > 1 for unit in units),
        kappa=None if kind == "direct" else kappa(units),
        alpha=None if kind == "pairwise" else alpha(spread if kind == "direct" else units),
        rater_means={
            rater: fmean(rating.value for rating in own)
            for rater, own in groupby(ratings, attrgetter("rater"))
        },
    )


def _means(units: list[list[Rating]]) -> Means:
    zs = (_mean([rating.z for rating in unit if rating.z is not None]) for unit in units)
    raw = _mean([fmean(rating.value for rating in unit) for unit in units])
    return Means(len(units), raw, _mean([z for z in zs if z is not None]))


def _paired(first: list[list[Rating]], second: list[list[Rating]]) -> list[tuple[float, float]]:
    """Each line's sums for the two systems, from those who rated both, so that strictness cancels out."""
    others = {(each.item.line, each.rater): each.value for unit in second for each in unit}
    pairs: list[tuple[float, float]] = []
    for unit in first:
        if both := [each for each in unit if (each.item.line, each.rater) in others]:
            pairs.append(
                (sum(each.value for each in both), sum(others[each.item.line, each.rater] for each in both))
            )
    return pairs


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
