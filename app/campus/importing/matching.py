"""Which booking each lecture of a file is. Plain functions over values.

A calendar's UIDs say so. A table has none, and its file may have been renamed, so it counts as a
new version of an earlier import if most of the lectures are the same.
"""

import functools
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import Struct


class Slot(Struct, frozen=True, gc=False):
    """What a file says of a lecture, as far as it tells lectures apart."""

    title: str
    hall_id: int
    starts_at: int
    uid: str | None = None
    occurrence: int | None = None


class Known(Struct, frozen=True, gc=False):
    """A booking."""

    id: int
    slot: Slot
    """As it was imported, whatever its lecturer did with it since."""
    course_id: int
    hall_id: int
    starts_at: int
    ends_at: int
    cancelled: bool
    edited: bool
    held: bool
    import_id: int | None


class Matches(Struct):
    pairs: dict[int, Known]
    """By the place of the lecture in the file."""
    gone: list[Known]
    """Bookings that the file would list if they still took place."""
    replaced: set[int]
    """The imports of which the file is a whole new version."""


def match(
    slots: list[Slot], known: list[Known], whole_series: set[str], same_name: set[int], zone: ZoneInfo
) -> Matches:
    """`same_name` holds the imports whose file had this one's name."""
    pairing = _Pairing(slots, known)
    day = functools.cache(lambda moment: datetime.fromtimestamp(moment, zone).toordinal())

    def week(slot: Slot) -> int:
        return (day(slot.starts_at) - 1) // 7

    pairing.pair(lambda slot: (slot.uid, slot.occurrence), lambda old: old.slot.uid is not None)
    pairing.pair(lambda slot: (slot.title, slot.hall_id, slot.starts_at))
    pairing.pair(
        lambda slot: (slot.title, slot.hall_id, slot.starts_at),
        old_key=lambda old: (old.slot.title, old.hall_id, old.starts_at),
    )

    def in_series(old: Known) -> bool:
        return old.slot.uid in whole_series

    pairing.pair(lambda slot: (slot.uid, day(slot.starts_at)), in_series)
    pairing.pair(lambda slot: (slot.uid, week(slot)), lambda old: in_series(old) and not old.held)
    single = {uid for uid, count in Counter(slot.uid for slot in slots).items() if count == 1}
    pairing.pair(
        lambda slot: slot.uid, lambda old: in_series(old) and old.slot.uid in single and not old.held
    )

    sizes = Counter(old.import_id for old in known if old.import_id and not old.cancelled)
    days = {(slot.title, day(slot.starts_at)) for slot in slots}
    alike = Counter(old.import_id for old in known if (old.slot.title, day(old.slot.starts_at)) in days)
    revised = {each for each, size in sizes.items() if 2 * alike[each] >= min(size, len(slots))}
    titles = {slot.title for slot in slots}
    for each in same_name & sizes.keys():  # a name such as export.csv says little by itself
        theirs = {old.slot.title for old in known if old.import_id == each}
        if 2 * len(titles & theirs) > min(len(titles), len(theirs)):
            revised.add(each)
    has_uids = any(slot.uid for slot in slots)

    def may_move(old: Known) -> bool:
        """An event with another UID, in another hall or on another day, is another event."""
        return old.import_id in revised and not (old.slot.uid and has_uids)

    pairing.pair(lambda slot: (slot.title, slot.starts_at), may_move)
    pairing.pair(
        lambda slot: (slot.title, slot.hall_id, day(slot.starts_at)), lambda old: old.import_id in revised
    )
    pairing.pair(lambda slot: (slot.title, day(slot.starts_at)), may_move)
    pairing.pair(lambda slot: (slot.title, week(slot)), lambda old: may_move(old) and not old.held)

    found = Counter(old.import_id for old in pairing.pairs.values() if not old.cancelled)
    replaced = {each for each, size in sizes.items() if 2 * found[each] + (each in same_name) > size}
    gone = [old for old in pairing.old.values() if in_series(old) or old.import_id in replaced]
    return Matches(pairing.pairs, gone, replaced)


class _Pairing:
    def __init__(self, slots: list[Slot], known: Iterable[Known]) -> None:
        self.new = dict(sorted(enumerate(slots), key=lambda pair: pair[1].starts_at))
        self.old = {old.id: old for old in sorted(known, key=lambda old: (old.cancelled, old.slot.starts_at))}
        self.pairs: dict[int, Known] = {}

    def pair(
        self,
        key: Callable[[Slot], Hashable],
        eligible: Callable[[Known], bool] = lambda _old: True,
        old_key: Callable[[Known], Hashable] | None = None,
    ) -> None:
        """Pairs those still free that have the same key, in order of time."""
        if not self.new:
            return
        waiting: defaultdict[Hashable, deque[Known]] = defaultdict(deque)
        for old in filter(eligible, self.old.values()):
            waiting[old_key(old) if old_key else key(old.slot)].append(old)
        for place, slot in list(self.new.items()) if waiting else ():
            if candidates := waiting.get(key(slot)):
                self.pairs[place] = self.old.pop(candidates.popleft().id)
                del self.new[place]
