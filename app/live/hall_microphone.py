"""Switches a hall's microphone on and off as its bookings say."""

import logging

from app.campus import bookings, courses
from app.core.context import db, now
from app.core.i18n import _, format_clock
from app.lectures import consent
from app.lectures.records import HALL_SENDER, TO_BE_HELD
from app.live import control, rules
from app.live.senders import senders
from app.live.sessions import Session, sessions
from app.live.timetable import has_hall, place_of, switch_off_at
from engine.errors import AudimaxError

log = logging.getLogger(__name__)


def extend(session: Session) -> None:
    lecture = session.lecture
    booking = bookings.get_booking(db(), lecture.booking_id or 0)
    if lecture.sender != HALL_SENDER or not (booking and lecture.stops_at):
        raise AudimaxError(_("This lecture runs until you end it."))
    stops_at = switch_off_at(booking, lecture.stops_at + rules.EXTENSION_S)
    if stops_at <= lecture.stops_at:
        raise AudimaxError(
            _("The hall is booked next, so its microphone goes off at %(time)s.", time=format_clock(stops_at))
        )
    control.change(session, stops_at=stops_at)


def tick() -> None:
    for session in sessions().all_running():
        if session.lecture.sender == HALL_SENDER:
            _follow_booking(session)
    if senders().halls:
        _start_automatically()


def _follow_booking(session: Session) -> None:
    lecture = session.lecture
    booking = bookings.get_booking(db(), lecture.booking_id or 0)
    if (
        booking is None
        or booking.cancelled
        or booking.hall_id != lecture.hall_id
        or now() < booking.starts_at - rules.ARMED_BEFORE_S
    ):
        control.stop(session)
        return
    has_moved = booking.ends_at != lecture.booked_until  # which also takes an extension back
    stops_at = switch_off_at(booking, booking.ends_at if has_moved else lecture.stops_at or 0)
    if stops_at <= now():
        control.stop(session)
    elif has_moved or stops_at != lecture.stops_at:
        control.change(session, stops_at=stops_at, booked_until=booking.ends_at)


def _start_automatically() -> None:
    """Once for each booking: what the lecturer has stopped stays stopped."""
    where = f"""b.course_id IN (SELECT course_id FROM automatic_starts)
                AND b.starts_at BETWEEN ?1 - ?2 AND ?1 AND {TO_BE_HELD}"""
    for booking in bookings.select_bookings(db(), where, [now(), bookings.LONGEST_BOOKING_S]):
        is_taken = sessions().in_hall(booking.hall_id) or sessions().running(booking.course_id)
        if is_taken or booking.hall_id not in senders().halls:
            continue
        course, agreed = (
            courses.get_course(db(), booking.course_id),
            consent.for_automatic_start(db(), booking),
        )
        if course and agreed and has_hall(booking):
            try:
                control.begin(course, agreed[0], course.lang, agreed[1], HALL_SENDER, **place_of(booking))
            except AudimaxError as error:
                log.debug("Booking %d does not start: %s", booking.id, error)
