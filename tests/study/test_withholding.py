"""No group of fewer than five can be had from what is shown, by any adding and subtracting."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from app.features.study import sums, totals
from app.features.study.sums import Sums, in_blocks
from app.features.study.withholding import blocks_of

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def tables(*labels):
    sizes = st.sampled_from([1, 1, 2, 3, 4, 5, 6, 9, 30])
    return st.dictionaries(st.tuples(*map(st.sampled_from, labels)), sizes, max_size=14)


def test_a_small_group_takes_the_next_smallest_with_it():
    kept = blocks_of({("en",): 40, ("zh",): 6, ("fr",): 2, ("de",): 9})
    assert kept == {("en",): ("en",), ("de",): ("de",), ("zh",): (None,), ("fr",): (None,)}


def test_small_groups_that_cover_each_other_leave_the_rest_alone():
    kept = blocks_of({("zh",): 6, ("fr",): 2, ("de",): 3})
    assert kept == {("zh",): ("zh",), ("fr",): (None,), ("de",): (None,)}


def test_four_in_all_are_not_told():
    assert blocks_of({("zh",): 4}) == {}


@seeded
@given(tables("ab", [1, 2, 3, None], "xyz"))
def test_blocks_have_five_lose_nobody_and_tell_no_lie(counts):
    kept, sizes = blocks_of(counts), Counter()
    for cell, block in kept.items():
        sizes[block] += counts[cell]
        assert all(shown in (None, true) for shown, true in zip(block, cell, strict=True))
    assert all(size >= 5 for size in sizes.values())
    assert sizes.total() == (sum(counts.values()) if sum(counts.values()) >= 5 else 0)
    assert blocks_of(dict(reversed(counts.items()))) == kept


LABELS = (("native", "other"), (1, 2, 3), ("de", "en", "zh"))


@seeded
@given(st.lists(tables(*LABELS), min_size=1, max_size=2))
def test_no_small_group_follows_from_all_tables_of_all_periods(periods):
    """Each stored total is an equation over the cells. No small group may lie in their span."""
    cells = [(period, *labels) for period in range(len(periods)) for labels in itertools.product(*LABELS)]
    counts = np.array([periods[cell[0]].get(cell[1:], 0) for cell in cells])
    equations = []
    for period, table in enumerate(periods):
        rows = {}
        for cut, column in ((("speakers", "course"), 1), (("speakers", "lang"), 2)):
            sizes = Counter()
            for labels, count in table.items():
                sizes[labels[0], labels[column]] += count
            kept = blocks_of(sizes)
            for index, cell in enumerate(cells):
                if cell[0] == period and (block := kept.get((cell[1], cell[column + 1]))):
                    for key in stored_rows(cut, block):
                        rows.setdefault(key, np.zeros(len(cells)))[index] = 1
        equations += rows.values()
    if not equations:
        return
    shown = np.array(equations)
    projection = np.linalg.pinv(shown) @ shown
    choices = [[{value} for value in values] + [set(values)] for values in (range(len(periods)), *LABELS)]
    for group in itertools.product(*choices):
        member = np.array(
            [all(label in each for label, each in zip(cell, group, strict=True)) for cell in cells]
        )
        member = member & shown.any(axis=0)
        if 0 < counts @ member < 5:
            assert not np.allclose(projection @ member, member), group


def stored_rows(cut, block):
    class Recorder:
        def executemany(self, _sql, rows):
            self.keys = [row[1:6] for row in rows]

    release, database = totals.Release(1), Recorder()
    database.conn = database
    release.add("rating", cut, {block: Sums(5)}, further_cut=cut[1] == "lang")
    release.write(database)
    return database.keys


def test_a_lone_small_group_withholds_its_complement_too():
    assert in_blocks([(("native",), Sums(12, 40)), (("other",), Sums(3, 5))]) == {(None,): Sums(15, 45)}


@pytest.mark.parametrize("ratings", [[2, 3, 3, 4, 3], [1, 2, 3, 4, 5, 3, 3, 2], [3, 4, 2] * 40])
def test_intervals_agree_with_scipy(ratings):
    ours = sums.rating(sums.summed(map(sums.of_value, ratings)))
    theirs = stats.ttest_1samp(ratings, 0).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.001)
    right = sum(rating > 2 for rating in ratings)
    ours = sums.share(Sums(len(ratings), right))
    assert (ours.low, ours.high) == pytest.approx(
        stats.binomtest(right, len(ratings)).proportion_ci(method="wilson")
    )


def test_a_sections_mean_pools_its_answers():
    assert sums.pooled(Sums(5, 5 * 3.0).plus(Sums(4, 4 * 2.25))).mean == pytest.approx(2.67, abs=0.005)
