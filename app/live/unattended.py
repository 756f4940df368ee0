"""Lectures and the timetable: which booking a lecture belongs to, and when a hall's microphone is on."""

import logging

from msgspec import Struct

from app.context import db, now
from app.i18n import _, format_clock
from app.live import consent, rules
from app.live.lectures import HALL_SENDER, TO_BE_HELD, get_lecture
from app.live.service import Live, Session
from app.timetable import bookings, courses, halls
from app.timetable.bookings import Booking
from engine.errors import AudimaxError

log = logging.getLogger(__name__)


class Offer(Struct, frozen=True):
    """A booking that is on now or about to begin."""

    booking: Booking
    hall_microphone: bool
    """Whether this user may switch the hall's microphone on, and it is there to be switched on."""


def offer(live: Live, course_id: int, user_id: int) -> Offer | None:
    booking = bookings.next_booking(db(), course_id, now())
    if booking is None or now() < booking.starts_at - rules.ARMED_BEFORE_S:
        return None
    usable = (
        booking.hall_id in live.senders.halls
        and user_id in consent.speakers(db(), booking)
        and switch_off_at(booking, booking.ends_at) > now()
    )
    return Offer(booking, usable)


def switch_off_at(booking: Booking, wanted: float) -> float:
    """`wanted`, or earlier if another booking has the hall by then. One that has it now gives the past."""
    others = bookings.hall_bookings(db(), booking.hall_id, now(), wanted + rules.CHANGEOVER_S)
    return rules.switch_off_at(
        wanted, next((other.starts_at for other in others if other.id != booking.id), None)
    )


def extend(live: Live, session: Session) -> None:
    lecture = session.lecture
    booking = bookings.get_booking(db(), lecture.booking_id or 0)
    if lecture.sender != HALL_SENDER or not (booking and lecture.stops_at):
        raise AudimaxError(_("This lecture runs until you end it."))
    stops_at = switch_off_at(booking, lecture.stops_at + rules.EXTENSION_S)
    if stops_at <= lecture.stops_at:
        raise AudimaxError(
            _("The hall is booked next, so its microphone goes off at %(time)s.", time=format_clock(stops_at))
        )
    live.change(session, stops_at=stops_at)


def tick(live: Live) -> None:
    """Reads the database anew each time, since commands in other processes change it too."""
    for computer in list(live.senders.halls.values()):
        hall = halls.get_hall(db(), computer.hall_id)
        if hall is None or hall.key_hash != computer.key_hash:
            live.senders.dismiss(computer, "The hall's key has been revoked.")
    for session in live.all_running():
        if get_lecture(db(), session.lecture.id) is None:
            live.purge(session)
            live.recordings.delete(session.lecture.id)
        elif session.lecture.sender == HALL_SENDER:
            _follow_booking(live, session)
    if live.senders.halls:
        _start_automatically(live)


def _follow_booking(live: Live, session: Session) -> None:
    lecture = session.lecture
    booking = bookings.get_booking(db(), lecture.booking_id or 0)
    if (
        booking is None
        or booking.cancelled
        or booking.hall_id != lecture.hall_id
        or now() < booking.starts_at - rules.ARMED_BEFORE_S
        or lecture.user_id not in consent.speakers(db(), booking)
        or (stops_at := switch_off_at(booking, lecture.stops_at or 0)) <= now()
    ):
        live.stop(session)
    elif stops_at != lecture.stops_at:
        live.change(session, stops_at=stops_at)


def _start_automatically(live: Live) -> None:
    """Once for each booking: what the lecturer has stopped stays stopped."""
    where = f"c.auto_start AND b.starts_at BETWEEN ?1 - ?2 AND ?1 AND {TO_BE_HELD}"
    for booking in bookings.select_bookings(db(), where, [now(), bookings.LONGEST_BOOKING_S]):
        if booking.hall_id not in live.senders.halls:
            continue
        if live.in_hall(booking.hall_id) or live.running(booking.course_id):
            continue
        speakers, consents = consent.speakers(db(), booking), consent.for_booking(db(), booking)
        course, stops_at = (
            courses.get_course(db(), booking.course_id),
            switch_off_at(booking, booking.ends_at),
        )
        # Nobody says which of several lecturers is speaking, so it takes the consent of them all.
        if not (course and speakers and set(speakers) <= consents.keys() and stops_at > now()):
            continue
        choices = consents[speakers[0]] if len(speakers) == 1 else consent.Choices()
        try:
            live.begin(
                course,
                speakers[0],
                course.lang,
                choices,
                HALL_SENDER,
                hall_id=booking.hall_id,
                booking_id=booking.id,
                stops_at=stops_at,
            )
        except AudimaxError as error:
            log.debug("Booking %d does not start: %s", booking.id, error)
