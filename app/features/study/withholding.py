"""Which labels a figure may carry, so that no group of fewer than five shows or can be worked out.

`blocks_of` cuts one period's visits or answers into blocks of at least five, once and for good.
Everything that is shown is a sum of whole blocks, and so is any group whose figure follows from
others, whatever tables, periods or exports they come from.

Labels that follow from each other, as a hall does from a course, must be cut together. Labels that
do not, such as a course and the language read, are cut separately and never shown crossed. Then
each cut begins with the same first label, which both split alike.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping

from app.live.rules import SMALLEST_GROUP

Label = str | int | None
Labels = tuple[Label, ...]
"""One for each dimension, the most important first. None is unknown or withheld."""


def blocks_of(counts: Mapping[Labels, int]) -> dict[Labels, Labels]:
    """For each cell, the labels that it may keep. Empty if all cells together are too few."""
    block_of: dict[Labels, Labels] = {}

    def split(cells: list[Labels], shown: Labels) -> None:
        if len(shown) == len(cells[0]):
            block_of.update(dict.fromkeys(cells, shown))
            return
        groups: defaultdict[Label, list[Labels]] = defaultdict(list)
        for cell in cells:
            groups[cell[len(shown)]].append(cell)
        sizes = {label: sum(counts[cell] for cell in group) for label, group in groups.items()}
        rest, rest_size = groups.pop(None, []), sizes.pop(None, 0)
        for label in sorted(groups, key=lambda label: (sizes[label], str(label))):
            # A small rest takes the next smallest group with it, or the total would give it away.
            if sizes[label] < SMALLEST_GROUP or 0 < rest_size < SMALLEST_GROUP:
                rest += groups[label]
                rest_size += sizes[label]
            else:
                split(groups[label], (*shown, label))
        if rest:
            split(rest, (*shown, None))

    if sum(counts.values()) >= SMALLEST_GROUP:
        split([cell for cell, count in counts.items() if count], ())
    return block_of


def blocks_by_answer(counts: Mapping[Labels, int]) -> dict[Labels, Labels]:
    """As `blocks_of`, for cells of a group and an answer. Where only one can be told, it is the answer.

    Each group's size is known from other figures. So the answers that are not told by group must hold
    none or at least five of each group.
    """
    by_answer: Counter[Labels] = Counter()
    for (_group, answer), count in counts.items():
        by_answer[answer,] += count
    if not (told := blocks_of(by_answer)):
        return {}
    groups: defaultdict[Labels, Counter[Label]] = defaultdict(Counter)
    for (group, answer), count in counts.items():
        groups[told[answer,]][group] += count

    def has_few(sizes: Counter[Label]) -> bool:
        return any(0 < size < SMALLEST_GROUP for size in sizes.values())

    rest, unsplit = Counter[Label](), set()
    for block in sorted(
        groups, key=lambda each: (not has_few(groups[each]), groups[each].total(), str(each))
    ):
        if has_few(groups[block]) or has_few(rest):
            rest += groups[block]
            unsplit.add(block)
    return {
        (group, answer): (None if told[answer,] in unsplit else group, *told[answer,])
        for group, answer in counts
    }
