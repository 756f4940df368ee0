"""The lectures that a deck can be chosen for, under the names that forms use."""

from typing import NamedTuple

from app.campus.bookings import coming_bookings
from app.core.context import db, now
from app.core.i18n import _, format_moment
from app.features.slides import turns
from app.features.slides.decks import Deck
from app.features.slides.tracker import slide_tracker
from app.lectures.records import kept_lectures
from app.live.sessions import sessions
from engine.errors import AudimaxError


class Occasion(NamedTuple):
    """A lecture, a booking, or with neither the lecture that starts next."""

    label: str
    lecture_id: int | None = None
    booking_id: int | None = None
    is_past: bool = False


def occasions(course_id: int) -> dict[str, Occasion]:
    """The likeliest first: the running lecture, or else the next."""
    found = {}
    if session := sessions().running(course_id):
        found[f"lecture-{session.lecture.id}"] = Occasion(_("The running lecture"), session.lecture.id)
    for booking in coming_bookings(db(), course_id, now()):
        if not booking.cancelled and not (session and session.lecture.booking_id == booking.id):
            label = f"{format_moment(booking.starts_at)} · {booking.hall_name}"
            found[f"booking-{booking.id}"] = Occasion(label, booking_id=booking.id)
    found["next"] = Occasion(_("The next lecture that I start"))
    latest = [] if session or not (ended := sessions().latest(course_id)) else [ended.lecture]
    for lecture in (*latest, *kept_lectures(db(), course_id)):
        label = " · ".join(filter(None, [format_moment(lecture.started_at), lecture.title]))
        found[f"lecture-{lecture.id}"] = Occasion(label, lecture.id, is_past=True)
    return found


def chosen(course_id: int, name: str) -> Occasion:
    """`now` is the running lecture, or else the one that starts next."""
    if name == "now":
        session = sessions().running(course_id)
        name = f"lecture-{session.lecture.id}" if session else "next"
    if (occasion := occasions(course_id).get(name)) is None:
        raise AudimaxError(_("That lecture is over or was cancelled. Choose another."))
    return occasion


def used_for(deck: Deck, offered: dict[str, Occasion]) -> list[str]:
    names = {f"lecture-{lecture_id}" for lecture_id in turns.shown_in(deck)}
    names |= {
        f"booking-{booking_id}" if booking_id else "next" for booking_id in turns.planned_bookings(deck)
    }
    return [name for name in offered if name in names]


def check_free(occasion: Occasion, deck_id: int | None = None) -> None:
    """Another deck would undo the page turns of a past lecture."""
    if occasion.lecture_id and occasion.is_past and not turns.fits(deck_id, occasion.lecture_id):
        raise AudimaxError(_("That lecture has slides already. Take them out first."))


def show(deck: Deck, occasion: Occasion) -> None:
    check_free(occasion, deck.id)
    if occasion.lecture_id is None:
        turns.plan(deck, occasion.booking_id)
    else:
        slide_tracker().show(deck, occasion.lecture_id)


def take_out(deck: Deck, occasion: Occasion) -> None:
    if occasion.lecture_id:
        slide_tracker().take_out(deck, occasion.lecture_id)
    elif occasion.booking_id in turns.planned_bookings(deck):
        turns.drop_plan(deck.course_id, occasion.booking_id)
