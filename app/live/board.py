"""What is on in each hall now and next."""

import json
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from app.campus import courses, halls
from app.campus.bookings import LONGEST_BOOKING_S, Booking, select_bookings
from app.campus.halls import Hall, Notice
from app.core.context import db, now
from app.core.database import Parameters
from app.lectures import consent
from app.lectures.records import TO_BE_HELD
from app.live import rules
from app.live.sessions import Session, sessions
from app.live.status import shown_state

WEEK_S = 7 * 24 * 3600


class Slot(Struct, frozen=True):
    course_id: int
    title: str
    state: rules.Shown | Literal["coming", "not_captioned"]
    starts_at: float
    ends_at: float | None = None
    reason: str | None = None
    running: bool = False


class Row(Struct, frozen=True):
    hall: Hall
    slots: list[Slot]
    """At most two."""
    notices: list[Notice]


def running_slot(session: Session) -> Slot:
    lecture = session.lecture
    course = courses.get_course(db(), lecture.course_id)
    state, title = shown_state(session), course.title if course else ""
    return Slot(
        lecture.course_id, title, state, lecture.started_at, reason=session.stream.problem, running=True
    )


def next_slot(course_id: int) -> Slot | None:
    where = (
        f"b.id = (SELECT id FROM bookings b WHERE course_id = ?2 AND {TO_BE_HELD} ORDER BY ends_at LIMIT 1)"
    )
    return next((slot for _hall_id, slot in _booked_slots(where, [now(), course_id])), None)


def hall_rows(shown: list[Hall]) -> list[Row]:
    running = {session.lecture.hall_id: session for session in sessions().all_running()}
    slots = {hall.id: [running_slot(running[hall.id])] if hall.id in running else [] for hall in shown}
    first_two = f"""b.id IN (SELECT n.id FROM json_each(?2) hall JOIN bookings n ON n.id IN (
        SELECT id FROM bookings b WHERE hall_id = hall.value AND {TO_BE_HELD} ORDER BY ends_at LIMIT 2))"""
    for hall_id, slot in _booked_slots(first_two, [now(), json.dumps(list(slots))]):
        slots[hall_id].append(slot)
    notices = halls.current_notices(db(), now())
    return [
        Row(hall, slots[hall.id][:2], [each for each in notices if each.hall_id == hall.id]) for hall in shown
    ]


def week(search: str, captioned: bool, limit: int) -> list[Booking]:
    where = f"""b.starts_at BETWEEN ?1 - {LONGEST_BOOKING_S} AND ?1 + {WEEK_S}
                AND b.ends_at > ?1 AND NOT b.cancelled
                AND instr(casefold(c.title || ' ' || h.name), ?2)
                AND {"" if captioned else "NOT"} {consent.CAPTIONED}"""
    return select_bookings(db(), where, [now(), search.casefold()], limit)


def _booked_slots(where: str, parameters: Parameters) -> Iterator[tuple[int, Slot]]:
    """Each with its hall's id."""
    sql = f"""SELECT b.hall_id, b.course_id, c.title, {consent.CAPTIONED}, b.starts_at, b.ends_at
              FROM bookings b JOIN courses c ON c.id = b.course_id WHERE {where} ORDER BY b.starts_at"""
    for hall_id, course_id, title, captioned, starts_at, ends_at in db().execute(sql, parameters):
        yield hall_id, Slot(course_id, title, "coming" if captioned else "not_captioned", starts_at, ends_at)
