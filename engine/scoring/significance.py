"""Whether two systems differ by more than chance. Every p-value is two-tailed.

SciPy takes a second to load, so only the tests that need it import it: the server uses the sign test.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from engine.scoring.translations import Counts, Measure

LEVEL = 0.05
ROUNDS = 10_000
_ROUNDS_AT_ONCE = 250


def matched_pairs(errors: Sequence[int], others: Sequence[int]) -> float:
    """On the number of errors in each segment."""
    from scipy import stats

    differences = np.subtract(errors, others)
    if differences.min() == differences.max():  # no variance for a t test, as with a single segment
        return sign_test(errors, others)
    return float(stats.ttest_1samp(differences, 0).pvalue)


def mcnemar(errors: Sequence[int], others: Sequence[int]) -> float:
    """Exact, on the segments that just one system has right."""
    return sign_test([count > 0 for count in errors], [count > 0 for count in others])


def sign_test(figures: Sequence[float], others: Sequence[float]) -> float:
    """Ties are left out."""
    wins, losses = int(np.less(figures, others).sum()), int(np.greater(figures, others).sum())
    trials = wins + losses
    ways = accumulate(range(min(wins, losses)), lambda last, k: last * (trials - k) // (k + 1), initial=1)
    return min(1.0, 2 * sum(ways) / (1 << trials))


def wilcoxon(figures: Sequence[float], others: Sequence[float]) -> float:
    from scipy import stats

    differences = np.subtract(figures, others).round(9)  # or rounding errors would break ties
    return float(stats.wilcoxon(differences[differences != 0]).pvalue) if differences.any() else 1.0


def randomisation(measure: Measure, counts: Counts, others: Counts) -> float:
    """Approximate randomisation: how often swapping segments between the systems parts them as far."""
    one, other = counts.sum(axis=0), others.sum(axis=0)
    observed = abs(measure.score(one) - measure.score(other))
    differences = (others - counts)[(others != counts).any(axis=1)]
    generator = np.random.default_rng(0)
    as_far = 0
    for _ in range(ROUNDS // _ROUNDS_AT_ONCE):
        swaps = generator.integers(2, size=(_ROUNDS_AT_ONCE, len(differences)), dtype=bool)
        for moved in swaps.astype(float) @ differences:
            as_far += abs(measure.score(one + moved) - measure.score(other - moved)) >= observed - 1e-9
    return (as_far + 1) / (ROUNDS + 1)
