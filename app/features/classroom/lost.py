"""Taps on "I'm lost" during a lecture, and the passages where they fell."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from app.campus.courses import member_role
from app.core.context import db, now, service
from app.core.database import insert
from app.core.events import listen
from app.core.scheduler import scheduler
from app.lectures.events import Erased, Part
from app.lectures.records import Lecture
from app.live.senders import senders
from app.live.sessions import Session, sessions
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
        scheduler().every(1, self._tick)
        listen(Erased, _follow_erasure)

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

    def _tick(self) -> None:
        for lecture_id, recent in list(self._recent.items()):
            left = {reader: at for reader, at in recent.items() if now() - at < COUNTS_FOR_S}
            if (session := sessions().get(lecture_id)) is None or session.lecture.state == "ended":
                left = {}
            if left:
                self._recent[lecture_id] = left
            else:
                del self._recent[lecture_id]
            if session:
                _tell(session.lecture, len(left))


def _follow_erasure(erased: Erased) -> None:
    if erased.withdrawn and erased.parts == Part.CONTENT:
        db().execute("DELETE FROM lost_taps WHERE lecture_id = ?", [erased.lecture.id])


def _tell(lecture: Lecture, count: int) -> None:
    """The course's lecturers, and a substitute while they speak."""
    for console in senders().consoles_of(lecture.course_id):
        if console.user_id == lecture.user_id or is_own_lecturer(lecture.course_id, console.user_id):
            senders().send(console, "lost", {"count": count})


def lost() -> Lost:
    return service(Lost)
