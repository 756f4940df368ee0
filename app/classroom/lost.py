"""Taps on "I'm lost" during a lecture, and the passages where they fell."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flask import current_app

from app.context import db, now
from app.database import insert
from app.live import signals
from app.live.lectures import Lecture
from app.live.service import Session, live
from app.timetable.courses import member_role
from engine.caption import SAMPLE_RATE

COUNTS_FOR_S = 120
"""A reader counts once in this time, so the live count is one of people."""
PASSAGE_S = 60
LOOK_BACK_S = 30
"""People tap some time after the words that lost them."""
KEPT_DAYS = 180


class Passage(NamedTuple):
    start: int
    end: int
    taps: int


def passages(taps: Sequence[int]) -> list[Passage]:
    """From the sorted seconds of the taps. Those within a minute of a passage's first belong to it."""
    groups: list[list[int]] = []
    for at in taps:
        if not groups or at - groups[-1][0] > PASSAGE_S:
            groups.append([])
        groups[-1].append(at)
    return [Passage(max(group[0] - LOOK_BACK_S, 0), group[-1], len(group)) for group in groups]


def taps_of(lecture_id: int) -> list[int]:
    return [
        at
        for (at,) in db().execute("SELECT at FROM lost_taps WHERE lecture_id = ? ORDER BY at", [lecture_id])
    ]


def is_own_lecturer(course_id: int, user_id: int) -> bool:
    """Not by `standing`, which makes every administrator a lecturer."""
    return member_role(db(), course_id, user_id) == "lecturer"


def sweep() -> None:
    sql = "DELETE FROM lost_taps WHERE lecture_id IN (SELECT id FROM lectures WHERE started_at < ?)"
    db().execute(sql, [now() - KEPT_DAYS * 24 * 3600])


class Lost:
    """Who has tapped lately is known in memory only."""

    def __init__(self) -> None:
        self._recent: dict[int, dict[str, float]] = {}
        signals.ticked.connect(self._tick, live())
        signals.consent_withdrawn.connect(self._withdraw, live())

    def tap(self, session: Session, reader: str) -> int:
        """Returns the seconds until this reader counts again."""
        lecture = session.lecture
        recent = self._recent.setdefault(lecture.id, {})
        if reader not in recent:
            recent[reader] = now()
            insert(
                db(), "lost_taps", lecture_id=lecture.id, at=session.stream.position.received // SAMPLE_RATE
            )
        return math.ceil(recent[reader] + COUNTS_FOR_S - now())

    def _tick(self, _sender: object) -> None:
        for lecture_id, recent in list(self._recent.items()):
            left = {reader: at for reader, at in recent.items() if now() - at < COUNTS_FOR_S}
            if (session := live().session(lecture_id)) is None or session.lecture.state == "ended":
                left = {}
            if left:
                self._recent[lecture_id] = left
            else:
                del self._recent[lecture_id]
            if session:
                _tell(session.lecture, len(left))

    def _withdraw(self, _sender: object, lecture_ids: list[int], purpose: str) -> None:
        if purpose == "captions":
            for lecture_id in lecture_ids:
                db().execute("DELETE FROM lost_taps WHERE lecture_id = ?", [lecture_id])


def _tell(lecture: Lecture, count: int) -> None:
    """The course's lecturers, and a substitute while they speak."""
    for console in live().senders.consoles_of(lecture.course_id):
        if console.user_id == lecture.user_id or is_own_lecturer(lecture.course_id, console.user_id):
            live().senders.send(console, "lost", {"count": count})


def lost() -> Lost:
    service: Lost = current_app.extensions["lost"]
    return service
