"""What is on in each hall now and next."""

from typing import Literal

from msgspec import Struct

from app.context import db, now
from app.live import consent, rules
from app.live.service import Live, Session
from app.live.status import shown_state
from app.timetable import courses, halls
from app.timetable.bookings import LONGEST_BOOKING_S, Booking, select_bookings
from app.timetable.halls import Hall, Notice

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


def running_slot(live: Live, session: Session) -> Slot:
    lecture = session.lecture
    course = courses.get_course(db(), lecture.course_id)
    state, title = shown_state(live, session), course.title if course else ""
    return Slot(
        lecture.course_id, title, state, lecture.started_at, reason=session.stream.problem, running=True
    )


def booked_slots(where: str, parameters: list[float]) -> list[tuple[Booking, Slot]]:
    captioned = {
        row[0]
        for row in db().execute(
            f"SELECT b.id FROM bookings b WHERE {where} AND {consent.CAPTIONED}", parameters
        )
    }
    return [
        (
            each,
            Slot(
                each.course_id,
                each.title,
                "coming" if each.id in captioned else "not_captioned",
                each.starts_at,
                each.ends_at,
            ),
        )
        for each in select_bookings(db(), where, parameters)
    ]


def hall_rows(live: Live, shown: list[Hall]) -> list[Row]:
    running = {session.lecture.hall_id: session for session in live.all_running()}
    slots = {hall.id: [running_slot(live, running[hall.id])] if hall.id in running else [] for hall in shown}
    first_two = f"""b.id IN (SELECT n.id FROM halls JOIN bookings n ON n.id IN (
        SELECT id FROM bookings x WHERE x.hall_id = halls.id AND x.ends_at > ?1 AND NOT x.cancelled
        AND NOT EXISTS (SELECT 1 FROM lectures l WHERE l.booking_id = x.id) ORDER BY x.ends_at LIMIT 2)
        {"WHERE halls.id = ?2" if len(shown) == 1 else ""})"""
    for booking, slot in booked_slots(first_two, [now(), shown[0].id] if len(shown) == 1 else [now()]):
        slots.get(booking.hall_id, []).append(slot)
    notices = halls.current_notices(db(), now())
    return [
        Row(hall, slots[hall.id][:2], [each for each in notices if each.hall_id == hall.id]) for hall in shown
    ]


def week(search: str, captioned: bool, limit: int) -> list[Booking]:
    where = f"""b.starts_at BETWEEN ?1 - {LONGEST_BOOKING_S} AND ?1 + {WEEK_S}
                AND b.ends_at > ?1 AND NOT b.cancelled
                AND (instr(lower(c.title), lower(?2)) OR instr(lower(h.name), lower(?2)))
                AND {"" if captioned else "NOT"} {consent.CAPTIONED}"""
    return select_bookings(db(), where, [now(), search], limit)
