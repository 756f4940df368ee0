"""Bookings: one course in one hall at one time."""

from msgspec import Struct
from sqlite_utils import Database

from app.core.database import Parameters, fetch_all, insert, update
from app.core.i18n import _, format_clock
from engine.errors import AudimaxError

LONGEST_BOOKING_S = 24 * 3600


class Booking(Struct, frozen=True):
    id: int
    course_id: int
    hall_id: int
    starts_at: int
    ends_at: int
    cancelled: bool
    substitute_id: int | None
    title: str
    hall_name: str
    hall_slug: str


def select_bookings(db: Database, where: str, parameters: Parameters, limit: int = -1) -> list[Booking]:
    """In order of time. In `where`, the booking is `b`."""
    sql = f"""SELECT b.*, c.title, h.name AS hall_name, h.slug AS hall_slug FROM bookings b
              JOIN courses c ON c.id = b.course_id JOIN halls h ON h.id = b.hall_id
              WHERE {where} ORDER BY b.starts_at, b.id LIMIT {limit}"""
    return fetch_all(db, Booking, sql, parameters)


def get_booking(db: Database, booking_id: int) -> Booking | None:
    return next(iter(select_bookings(db, "b.id = ?", [booking_id])), None)


def create_booking(db: Database, course_id: int, hall_id: int, starts_at: int, ends_at: int) -> int:
    return insert(db, "bookings", course_id=course_id, hall_id=hall_id, starts_at=starts_at, ends_at=ends_at)


def coming_bookings(db: Database, course_id: int, now: float, limit: int = -1) -> list[Booking]:
    """Those that are not over, cancelled ones included."""
    return select_bookings(db, "b.course_id = ? AND b.ends_at > ?", [course_id, now], limit)


def next_booking(db: Database, course_id: int, now: float) -> Booking | None:
    """The one that is on now, or else the next."""
    where = "b.course_id = ? AND b.ends_at > ? AND NOT b.cancelled"
    return next(iter(select_bookings(db, where, [course_id, now], 1)), None)


def hall_bookings(db: Database, hall_id: int, start: float, end: float) -> list[Booking]:
    """Those that take up some of the time between `start` and `end`."""
    where = "b.hall_id = ? AND b.ends_at > ? AND b.starts_at < ? AND NOT b.cancelled"
    return select_bookings(db, where, [hall_id, start, end])


def check_free(db: Database, hall_id: int, starts_at: int, ends_at: int, own_id: int | None = None) -> None:
    if not 0 < ends_at - starts_at <= LONGEST_BOOKING_S:
        raise AudimaxError(_("A lecture must end after it starts, and within a day."))
    for other in hall_bookings(db, hall_id, starts_at, ends_at):
        if other.id != own_id:
            raise AudimaxError(
                _(
                    "%(hall)s is booked for %(title)s from %(start)s to %(end)s.",
                    hall=other.hall_name,
                    title=other.title,
                    start=format_clock(other.starts_at),
                    end=format_clock(other.ends_at),
                )
            )


def move_booking(db: Database, booking: Booking, hall_id: int, starts_at: int, ends_at: int) -> None:
    check_free(db, hall_id, starts_at, ends_at, booking.id)
    moved = {"hall_id": hall_id, "starts_at": starts_at, "ends_at": ends_at}
    update(db, "bookings", booking.id, **moved, cancelled=False, edited=True)


def cancel_booking(db: Database, booking_id: int) -> None:
    update(db, "bookings", booking_id, cancelled=True, edited=True)


def name_substitute(db: Database, booking_id: int, user_id: int | None) -> None:
    update(db, "bookings", booking_id, substitute_id=user_id)
