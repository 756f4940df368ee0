"""A lecture's visits while it is open: what heartbeats report, and what is left when the ids go."""

import hashlib
from bisect import bisect_right
from collections import Counter
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from app.features.study.conditions import Conditions
from app.live.rules import LONGEST_LECTURE_S, SMALLEST_GROUP

SHORT_S = 60
STAY_BANDS_MIN = (1, 5, 15, 30, 60)
DELAY_BANDS_S = (0, 1, 2, 3, 5, 10)
CURVE_STEP_MIN = 5
LATE_S = 2
"""Heartbeats that take unequal times must leave no gap in a stay."""

RANDOM_ID = r"\A[0-9a-f]{32}\Z"
View = Literal["transcript", "both", "translation"]
Seconds = Annotated[float, Meta(ge=0, le=2 * LONGEST_LECTURE_S)]


class Heartbeat(Struct):
    """Each holds the whole visit so far, so that a lost or repeated one does no harm."""

    id: Annotated[str, Meta(pattern=RANDOM_ID)]
    lecture: int
    open: Seconds
    visible: Seconds
    lang: Annotated[str, Meta(max_length=8)]
    """With `view`, what was on the screen for longest."""
    view: View
    delay: Annotated[float, Meta(ge=0, le=600)] | None = None


class Visit(Struct, array_like=True, gc=False):
    lang: str
    view: View
    open_s: float = 0
    visible_s: float = 0
    delay: float | None = None
    minutes: int = 0
    """A bit for each full minute of the lecture at which the page was in sight."""

    @property
    def delay_band(self) -> int | None:
        return None if self.delay is None else _band(DELAY_BANDS_S, self.delay)

    def update(self, beat: Heartbeat, elapsed_s: float) -> None:
        """Nobody has been there for longer than the lecture has lasted."""
        open_s = min(beat.open, elapsed_s)
        if open_s < self.open_s:  # overtaken by a later one
            return
        visible_s = max(min(beat.visible, open_s), self.visible_s)
        if gained_s := visible_s - self.visible_s:  # which ends now, since hiding a page sends a heartbeat
            first, last = int(max(elapsed_s - gained_s - LATE_S, 0) // 60) + 1, int(elapsed_s // 60)
            self.minutes |= (1 << last + 1) - (1 << first)
        self.open_s, self.visible_s = open_s, visible_s
        self.lang, self.view, self.delay = beat.lang, beat.view, beat.delay


class Cell(Struct, array_like=True, gc=False):
    """The visits of one kind."""

    lang: str
    view: str
    stay_band: int
    """0 for visits of under a minute."""
    delay_band: int | None
    n: int = 0
    visible_s: float = 0
    hidden_s: float = 0
    delay: float = 0


class OpenLecture(Struct):
    """All that is known of a lecture until it is closed."""

    lecture_id: int
    course_id: int
    hall_id: int | None
    lang: str
    started_at: float
    seen_at: float
    ended_at: float | None = None
    conditions: Conditions = field(default_factory=Conditions)
    visits: dict[str, Visit] = {}
    """By `visit_key`."""

    def visit(self, visit_id: str) -> Visit | None:
        return self.visits.get(visit_key(visit_id))

    def cells(self) -> list[Cell]:
        """In an order that says nothing of who came first."""
        cells: dict[tuple[str, str, int, int | None], Cell] = {}
        for visit in self.visits.values():
            stay_band = 0 if visit.visible_s < SHORT_S else _band(STAY_BANDS_MIN, visit.visible_s / 60)
            kind = visit.lang, visit.view, stay_band, visit.delay_band
            cell = cells.get(kind) or cells.setdefault(kind, Cell(*kind))
            cell.n += 1
            cell.visible_s += round(visit.visible_s)
            cell.hidden_s += round(visit.open_s - visit.visible_s)
            cell.delay += visit.delay or 0
        return [cells[kind] for kind in sorted(cells, key=str)]

    def readers(self) -> tuple[int | None, list[int]]:
        """The peak and the curve. The curve is coarse, so that it shows no one person come or go."""
        changes: Counter[int] = Counter()
        for visit in self.visits.values():
            edges, step = (visit.minutes ^ visit.minutes << 1 if visit.visible_s >= SHORT_S else 0), 1
            while edges:
                lowest = edges & -edges
                changes[lowest.bit_length() - 1] += step
                edges, step = edges ^ lowest, -step
        by_minute, present = [], 0
        for minute in range(1, int(((self.ended_at or self.seen_at) - self.started_at) // 60) + 1):
            present += changes[minute]
            by_minute.append(present)
        most = [max(by_minute[at : at + CURVE_STEP_MIN]) for at in range(0, len(by_minute), CURVE_STEP_MIN)]
        peak = max(most, default=0)
        return (peak if peak >= SMALLEST_GROUP else None), [each - each % SMALLEST_GROUP for each in most]


def visit_key(visit_id: str) -> str:
    """The id itself is never stored, so that nothing ties a visit to the receipt for its answers."""
    return hashlib.sha256(f"visit {visit_id}".encode()).hexdigest()[:20]


def _band(starts: tuple[int, ...], value: float) -> int:
    return starts[bisect_right(starts, value) - 1]
