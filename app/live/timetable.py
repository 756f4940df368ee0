"""Which booking a lecture belongs to, and for how long it has the hall."""

from typing import Any

from msgspec import Struct

from app.campus import bookings
from app.campus.bookings import Booking
from app.core.context import db, now
from app.lectures import consent
from app.live import rules
from app.live.senders import senders


class CurrentBooking(Struct, frozen=True):
    """A booking that is on now or about to begin."""

    booking: Booking
    hall_microphone: bool
    """Whether this user may switch the hall's microphone on, and it is there to be switched on."""


def current_booking(course_id: int, user_id: int) -> CurrentBooking | None:
    booking = bookings.next_booking(db(), course_id, now())
    if booking is None or now() < booking.starts_at - rules.ARMED_BEFORE_S:
        return None
    usable = (
        booking.hall_id in senders().halls
        and user_id in consent.speakers(db(), booking)
        and has_hall(booking)
    )
    return CurrentBooking(booking, usable)


def switch_off_at(booking: Booking, wanted: float) -> float:
    """`wanted`, or earlier if another booking has the hall by then. One that has it now gives the past."""
    others = bookings.hall_bookings(db(), booking.hall_id, now(), wanted + rules.CHANGEOVER_S)
    return rules.switch_off_at(
        wanted, next((other.starts_at for other in others if other.id != booking.id), None)
    )


def has_hall(booking: Booking) -> bool:
    return switch_off_at(booking, booking.ends_at) > now()


def place_of(booking: Booking) -> dict[str, Any]:
    """The columns of a lecture that is held in it."""
    stops_at = switch_off_at(booking, booking.ends_at)
    return {
        "hall_id": booking.hall_id,
        "booking_id": booking.id,
        "stops_at": stops_at,
        "booked_until": booking.ends_at,
    }
