"""No group of fewer than five can be had from what is shown, by any adding and subtracting."""

import itertools
import json
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from app.features.study import sums, totals
from app.features.study.sums import Sums, in_blocks
from app.features.study.withholding import blocks_by_answer, blocks_of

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
    release = totals.Release()
    release.add("rating", cut, {block: Sums(5)}, further_cut=cut[1] == "lang")
    return [tuple(row[:5]) for batch in release.batches() for row in json.loads(zlib.decompress(batch))]


@settings(seeded, max_examples=300)
@given(tables(("native", "other"), (1, 2, 3, 4)))
def test_no_small_group_follows_from_a_choice_and_the_sizes_of_the_groups(counts):
    block_of = blocks_by_answer(counts)
    cells = list(itertools.product(("native", "other"), (1, 2, 3, 4)))
    sizes = np.array([counts.get(cell, 0) for cell in cells])
    assert block_of.keys() == (counts.keys() if sizes.sum() >= 5 else set())
    groups = [[cell[0] == name for cell in cells] for name in ("native", "other")]
    if not block_of or any(0 < sizes @ group < 5 for group in groups):
        return  # such a group has lost its label before
    told = {answer: block[1] for (_group, answer), block in block_of.items()}
    blocks = [
        [told.get(answer) == option and speakers in (None, group) for group, answer in cells]
        for speakers, option in set(block_of.values())
    ]
    shown = np.array(blocks + groups, float)
    assert all(size >= 5 or not size for size in shown @ sizes)
    # What is in no block is known to be empty.
    shown = np.vstack([shown, np.eye(len(cells))[~np.any(blocks, axis=0)]])
    members = np.array(list(itertools.product((0, 1), repeat=len(cells))))
    small = members[(members @ sizes > 0) & (members @ sizes < 5)]
    assert not np.isclose(small @ np.linalg.pinv(shown) @ shown, small).all(axis=1).any()


def test_a_choice_is_told_by_group_as_far_as_that_is_safe():
    counts = {
        ("native", 1): 20,
        ("other", 1): 20,
        ("native", 2): 6,
        ("other", 2): 6,
        ("native", 3): 6,
        ("other", 3): 1,
    }
    assert set(blocks_by_answer(counts).values()) == {("native", 1), ("other", 1), (None, 2), (None, 3)}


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
