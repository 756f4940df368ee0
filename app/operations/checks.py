"""What stands in the way of the lectures that are running or about to begin.

A hall's computer is asked to look at its sound source, never to listen: before a lecture the hall
belongs to people who have consented to nothing.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from app.campus import bookings, courses, halls
from app.campus.bookings import Booking
from app.core.context import db, now
from app.core.deferred_writes import writes
from app.core.engine_state import engine_state
from app.core.i18n import _, format_clock, language_name
from app.core.sockets import socket_id
from app.lectures import consent
from app.lectures.records import HALL_SENDER, TO_BE_HELD
from app.live.rules import NO_AUDIO_AFTER_S
from app.live.senders import HallComputer, senders
from app.live.sessions import sessions
from app.operations import readings

ASK_EVERY_S = 60
CHECKED_BEFORE_S = 30 * 60
CHECKED_AFTER_S = 15 * 60
"""A lecture that has not begun this long after its time probably does not take place."""


class Problem(NamedTuple):
    key: str
    """The same for as long as it is the same trouble, in any language."""
    text: str


class Checked(Struct):
    problem: Annotated[str, Meta(max_length=2000)] | None = None


class Checks:
    def __init__(self) -> None:
        self._sources: dict[str, str | None] = {}
        """What each hall's computer last found wrong with its source, by socket."""
        self._asked_at: dict[str, float] = {}

    def ask_computers(self) -> None:
        computers = senders().halls
        asked = [computers[hall_id] for hall_id in {b.hall_id for b in coming()} & computers.keys()]
        self._sources = {each.sid: self._sources.get(each.sid) for each in asked}
        self._asked_at = {each.sid: self._asked_at.get(each.sid, 0) for each in asked}
        for computer in asked:
            if now() - self._asked_at[computer.sid] >= ASK_EVERY_S:
                self._asked_at[computer.sid] = now()
                senders().send(computer, "check", {})

    def note_answer(self, answer: Checked) -> None:
        if isinstance(computer := senders().by_socket(socket_id()), HallComputer):
            self._sources[computer.sid] = answer.problem

    def problems(self) -> list[Problem]:
        soon = coming()
        return [*_of_server(), *_of_lectures(), *self._of_halls(soon), *_of_capacity(soon)]

    def _of_halls(self, soon: Sequence[Booking]) -> Iterator[Problem]:
        with_computer = {hall.id for hall in halls.all_halls(db()) if hall.key_hash}
        for booking in soon:
            where = {"hall": booking.hall_name, "time": format_clock(booking.starts_at)}
            computer = senders().halls.get(booking.hall_id)
            if computer is None and booking.hall_id in with_computer:
                text = _("%(hall)s, %(time)s: the hall’s computer is not connected.", **where)
                yield Problem(f"computer {booking.id}", text)
            elif computer and (cause := self._sources.get(computer.sid)):
                text = _("%(hall)s, %(time)s: the sound source fails. %(cause)s", cause=cause, **where)
                yield Problem(f"source {booking.id}", text)
            course = courses.get_course(db(), booking.course_id)
            if course and engine_state().ready and course.lang not in engine_state().spoken_languages:
                language = language_name(course.lang)
                text = _("%(hall)s, %(time)s: no worker knows %(language)s.", language=language, **where)
                yield Problem(f"language {booking.id}", text)


def coming() -> list[Booking]:
    """The lectures with captions that are about to begin, or should have just now."""
    where = f"b.starts_at BETWEEN ?1 - ?2 AND ?1 + ?3 AND {TO_BE_HELD} AND {consent.CAPTIONED}"
    return bookings.select_bookings(db(), where, [now(), CHECKED_AFTER_S, CHECKED_BEFORE_S])


def _of_server() -> Iterator[Problem]:
    engine, disk = engine_state(), readings.disk()
    if engine.outage:
        yield Problem("engine", _("No captions can be made. %(cause)s", cause=engine.outage.reason))
    for worker in engine.workers:
        if worker.note:
            text = _(
                "The worker %(name)s runs without its GPU. %(cause)s", name=worker.name, cause=worker.note
            )
            yield Problem(f"device {worker.name}", text)
    if cause := writes().problem:
        yield Problem("storage", _("%(cause)s Captions go on, and are held in memory.", cause=cause))
    elif disk.low:
        yield Problem("disk", _("The data folder’s disk has only %(size).1f GB free.", size=disk.free / 1e9))


def _of_lectures() -> Iterator[Problem]:
    for session in sessions().all_running():
        lecture, stream = session.lecture, session.stream
        hall = halls.get_hall(db(), lecture.hall_id or 0)
        where = {"hall": hall.name if hall else _("No hall"), "time": format_clock(lecture.started_at)}
        if stream.problem:
            text = _(
                "%(hall)s, %(time)s: the lecture has no captions. %(cause)s", cause=stream.problem, **where
            )
            yield Problem(f"stream {lecture.id}", text)
        elif (
            lecture.sender == HALL_SENDER
            and lecture.state == "live"
            and stream.without_audio_s > NO_AUDIO_AFTER_S
        ):
            yield Problem(
                f"sound {lecture.id}", _("%(hall)s, %(time)s: the hall’s computer sends no audio.", **where)
            )


def _of_capacity(soon: Sequence[Booking]) -> Iterator[Problem]:
    workers = engine_state().workers
    if not workers:
        return  # the outage says so
    capacity = sum(worker.capacity for worker in workers)
    # A running lecture without a booking is taken to go on.
    booked = (bookings.get_booking(db(), each.lecture.booking_id or 0) for each in sessions().all_running())
    ends = [booking.ends_at if booking else float("inf") for booking in booked]
    for start in sorted({booking.starts_at for booking in soon}):
        needed = sum(end > start for end in ends) + sum(b.starts_at <= start < b.ends_at for b in soon)
        if needed > capacity:
            text = _(
                "At %(time)s, %(needed)s lectures need captions, and the workers carry %(capacity)s.",
                time=format_clock(start),
                needed=needed,
                capacity=capacity,
            )
            yield Problem(f"capacity {start}", text)
