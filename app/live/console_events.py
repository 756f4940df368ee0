"""What a lecturer's console can ask for. docs/live-protocol.md describes it."""

from typing import Annotated, Any, Literal

from flask_wtf.csrf import validate_csrf
from msgspec import Meta, Struct
from wtforms import ValidationError

from app.campus.access import standing
from app.campus.accounts.roles import signed_in_user
from app.campus.courses import get_course
from app.core.context import db
from app.core.engine_state import engine_state
from app.core.i18n import _
from app.core.sockets import Count, on_connect, on_event, socket_id
from app.lectures.consent import Choices
from app.lectures.records import HALL_SENDER
from app.live import control, hall_microphone, sender_events, status, streams
from app.live.senders import CONSOLE, Console, senders
from app.live.sessions import Session, sessions
from app.live.timetable import CurrentBooking, current_booking, has_hall, place_of
from engine.errors import AudimaxError

LanguageName = Annotated[str, Meta(max_length=40)]


class Hello(Struct):
    course: Count
    csrf: str
    name: sender_events.SenderName


class Wish(Struct, kw_only=True):
    """It may arrive late or twice, so it can say what the console showed when it was made."""

    lecture: Count | None = None


class Resume(Wish):
    take: Count | None = None


class Extend(Wish):
    stops_at: float | None = None


class Claim(Wish):
    source: Literal["browser", "hall"] = "browser"
    take_over: bool = False


class Start(Claim):
    lang: LanguageName | None = None
    keep_text: bool = False
    keep_audio: bool = False


class Language(Wish):
    lang: LanguageName


def register() -> None:
    on_connect(CONSOLE, Hello, connect)
    on_event(CONSOLE, "ready", Struct, ready)
    on_event(CONSOLE, "start", Start, start)
    on_event(CONSOLE, "claim", Claim, claim)
    on_event(CONSOLE, "pause", Wish, lambda wish: control.pause(_session(wish)))
    on_event(CONSOLE, "resume", Resume, resume)
    on_event(CONSOLE, "stop", Wish, lambda wish: control.stop(_session(wish)))
    on_event(CONSOLE, "extend", Extend, extend)
    on_event(CONSOLE, "language", Language, lambda wish: control.switch_language(_session(wish), wish.lang))
    on_event(CONSOLE, "add_language", Language, lambda wish: control.add_language(_session(wish), wish.lang))


def connect(hello: Hello) -> None:
    user = signed_in_user()
    if user is None:
        raise AudimaxError(
            _("You are signed out, or your account is disabled. To go on, sign in from another tab.")
        )
    if not standing(user, hello.course) or not get_course(db(), hello.course):
        raise AudimaxError(_("Your account is not in this course's team."))
    try:
        validate_csrf(hello.csrf)
    except ValidationError:  # the page fetches a new token by itself
        raise AudimaxError(_("This browser has signed in again. Reconnecting…")) from None
    for other in senders().consoles_of(hello.course):
        if (other.name, other.user_id) == (hello.name, user.id):  # its old connection, not timed out yet
            senders().dismiss(other, _("This page has expired. Reload it."))
    senders().join(Console(socket_id(), hello.name, hello.course, user.id, user.sign_in))


def ready(_nothing: Struct) -> None:
    streams.send_order(_console())
    status.announce(_console().course_id)


def start(wish: Start) -> dict[str, Any] | None:
    console = _console()
    course = get_course(db(), console.course_id)
    if course is None or console.standing() == "assistant":
        raise AudimaxError(_("Only the one who speaks can consent to captions and start them."))
    if sessions().running(course.id):
        raise AudimaxError(_("This course is being captioned already."))
    lang = engine_state().spoken_language(wish.lang or course.lang)
    booked = current_booking(course.id, console.user_id)
    sender = _sender(wish, console, booked)
    if booked and (other := sessions().in_hall(booked.booking.hall_id)):
        if not wish.take_over:
            text = _("Another lecture is still being captioned in %(hall)s.", hall=booked.booking.hall_name)
            return {"error": text, "can_take_over": has_hall(booked.booking)}
        if not has_hall(booked.booking):
            raise AudimaxError(_("The hall is booked for another course until yours begins."))
        control.stop(other)
    control.begin(
        course,
        [console.user_id],
        lang,
        Choices(wish.keep_text, wish.keep_audio),
        sender,
        **(place_of(booked.booking) if booked else {}),
    )
    return None


def claim(wish: Claim) -> dict[str, Any] | None:
    """Make this console, or the hall's computer, the sender of the running lecture."""
    console, session = _console(), _session(wish)
    if session.lecture.user_id != console.user_id:
        raise AudimaxError(_("Only the one who speaks can change the microphone."))
    booked = current_booking(console.course_id, console.user_id)
    sender = _sender(wish, console, booked)
    if sender == session.lecture.sender:
        return None
    if senders().of(session.lecture) not in (None, console) and not wish.take_over:
        return {"error": _("Another device is sending this lecture's audio."), "can_take_over": True}
    if booked and sender == HALL_SENDER and sessions().in_hall(booked.booking.hall_id) not in (None, session):
        raise AudimaxError(
            _("Another lecture is still being captioned in %(hall)s.", hall=booked.booking.hall_name)
        )
    control.hand_over(
        session, sender, **(place_of(booked.booking) if booked and sender == HALL_SENDER else {})
    )
    return None


def resume(wish: Resume) -> None:
    session = _session(wish)
    if session.lecture.state == "paused" and wish.take not in (None, session.lecture.take):
        raise AudimaxError(_("The lecture has changed since you pressed Resume, so it is still paused."))
    control.resume(session)


def extend(wish: Extend) -> None:
    session = _session(wish)
    if wish.stops_at is None or (session.lecture.stops_at or 0) <= wish.stops_at:
        hall_microphone.extend(session)


def _console() -> Console:
    console = senders().consoles.get(socket_id())
    if console is None or not console.standing():
        raise AudimaxError(_("Sign in as a lecturer of this course."))
    return console


def _session(wish: Wish) -> Session:
    session = sessions().running(_console().course_id)
    if session is None:
        raise AudimaxError(_("No lecture is running."))
    if wish.lecture not in (None, session.lecture.id):
        raise AudimaxError(_("That lecture has ended, and another is running. Nothing was changed."))
    return session


def _sender(wish: Claim, console: Console, booked: CurrentBooking | None) -> str:
    if wish.source == "browser":
        return console.name
    if booked and booked.hall_microphone:
        return HALL_SENDER
    raise AudimaxError(
        _("The hall's microphone is yours only during your own booking, while its computer is on.")
    )
