"""The figures that the staff's page and the metrics share. They name halls, and no course or person."""

import shutil
from dataclasses import dataclass

from app.campus import halls
from app.core.context import db, settings
from app.live.audience import audience
from app.live.rules import Shown
from app.live.sessions import sessions
from app.live.status import shown_state
from engine.caption import SAMPLE_RATE

LOW_DISK = 2_000_000_000
"""Bytes: 17 hours of raw audio."""


@dataclass(frozen=True)
class Running:
    hall: str | None
    state: Shown
    readers: int
    delay_s: float | None
    backlog_s: float
    """Audio that has arrived and that no worker has listened to yet."""
    catching_up: bool


@dataclass(frozen=True)
class Disk:
    free: int
    total: int

    @property
    def low(self) -> bool:
        return self.free < LOW_DISK


def running_lectures() -> list[Running]:
    names = {hall.id: hall.name for hall in halls.all_halls(db())}
    return [
        Running(
            names.get(session.lecture.hall_id or 0),
            shown_state(session),
            audience().languages(session.lecture.course_id).total(),
            session.stream.delays[None].seconds,
            max(0, session.stream.position.received - session.stream.heard) / SAMPLE_RATE,
            session.stream.pace != "live",
        )
        for session in sessions().all_running()
    ]


def disk() -> Disk:
    usage = shutil.disk_usage(settings().data)
    return Disk(usage.free, usage.total)
