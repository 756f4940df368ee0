"""What a lecturer's console can ask for. docs/live-protocol.md describes it."""

from typing import Annotated, Any, Literal

from flask_wtf.csrf import validate_csrf
from msgspec import Meta, Struct
from wtforms import ValidationError

from app.accounts.roles import signed_in_user
from app.accounts.users import user_by_session
from app.context import db, now
from app.i18n import _
from app.live import sender_events, unattended
from app.live.consent import Choices
from app.live.lectures import HALL_SENDER
from app.live.senders import CONSOLE, Console
from app.live.service import Live, Session, live
from app.live.unattended import Offer
from app.sockets import Count, on_connect, on_event, socket_id
from app.timetable.access import standing
from app.timetable.courses import get_course
from engine.errors import AudimaxError

LanguageName = Annotated[str, Meta(max_length=40)]


class Hello(Struct):
    course: Count
    csrf: str
    name: sender_events.SenderName


class Claim(Struct):
    source: Literal["browser", "hall"] = "browser"
    take_over: bool = False


class Start(Claim):
    lang: LanguageName | None = None
    keep_text: bool = False
    keep_audio: bool = False


class Language(Struct):
    lang: LanguageName


def register() -> None:
    on_connect(CONSOLE, Hello, connect)
    on_event(CONSOLE, "ready", Struct, ready)
    on_event(CONSOLE, "start", Start, start)
    on_event(CONSOLE, "claim", Claim, claim)
    on_event(CONSOLE, "pause", Struct, lambda _nothing: live().pause(_session()))
    on_event(CONSOLE, "resume", Struct, lambda _nothing: live().resume(_session()))
    on_event(CONSOLE, "stop", Struct, lambda _nothing: live().stop(_session()))
    on_event(CONSOLE, "extend", Struct, lambda _nothing: unattended.extend(live(), _session()))
    on_event(CONSOLE, "language", Language, lambda wish: live().switch_language(_session(), wish.lang))


def connect(hello: Hello) -> None:
    user, senders = signed_in_user(), live().senders
    if user is None or not standing(user, hello.course) or not get_course(db(), hello.course):
        raise AudimaxError(_("Sign in as a lecturer of this course."))
    try:
        validate_csrf(hello.csrf)
    except ValidationError:
        raise AudimaxError(_("This page has expired. Reload it.")) from None
    for other in senders.consoles_of(hello.course):
        if (other.name, other.user_id) == (hello.name, user.id):  # its old connection, not timed out yet
            senders.dismiss(other, _("This page has expired. Reload it."))
    senders.join(Console(socket_id(), hello.name, hello.course, user.id, user.session_token))


def ready(_nothing: Struct) -> None:
    live().send_order(_console())
    live().on_change(_console().course_id)


def start(wish: Start) -> dict[str, Any] | None:
    console = _console()
    course = get_course(db(), console.course_id)
    if course is None or standing(signed_in_user(), course.id) == "assistant":
        raise AudimaxError(_("Only the one who speaks can consent to captions and start them."))
    if live().running(course.id):
        raise AudimaxError(_("This course is being captioned already."))
    lang = live().spoken_language(wish.lang or course.lang)
    offer = unattended.offer(live(), course.id, console.user_id)
    sender = _sender(wish, console, offer)
    if offer and (other := live().in_hall(offer.booking.hall_id)):
        if not wish.take_over:
            text = _("Another lecture is still being captioned in %(hall)s.", hall=offer.booking.hall_name)
            return {"error": text, "can_take_over": _has_hall(offer)}
        if not _has_hall(offer):
            raise AudimaxError(_("The hall is booked for another course until yours begins."))
        live().stop(other)
    live().begin(
        course, console.user_id, lang, Choices(wish.keep_text, wish.keep_audio), sender, **_place(offer)
    )
    return None


def claim(wish: Claim) -> dict[str, Any] | None:
    """Make this console, or the hall's computer, the sender of the running lecture."""
    console, session = _console(), _session()
    if session.lecture.user_id != console.user_id:
        raise AudimaxError(_("Only the one who speaks can change the microphone."))
    offer = unattended.offer(live(), console.course_id, console.user_id)
    sender = _sender(wish, console, offer)
    if sender == session.lecture.sender:
        return None
    if live().senders.of(session.lecture) and not wish.take_over:
        return {"error": _("Another device is sending this lecture's audio."), "can_take_over": True}
    if offer and sender == HALL_SENDER and live().in_hall(offer.booking.hall_id) not in (None, session):
        raise AudimaxError(
            _("Another lecture is still being captioned in %(hall)s.", hall=offer.booking.hall_name)
        )
    live().hand_over(session, sender, **(_place(offer) if sender == HALL_SENDER else {}))
    return None


def dismiss_unentitled(service: Live) -> None:
    """An open console ends with its user's account, session or place in the course."""
    for console in list(service.senders.consoles.values()):
        if not standing(user_by_session(db(), console.session_token), console.course_id):
            service.senders.dismiss(console, _("Sign in as a lecturer of this course."))


def _console() -> Console:
    console = live().senders.consoles.get(socket_id())
    if console is None or not standing(signed_in_user(), console.course_id):
        raise AudimaxError(_("Sign in as a lecturer of this course."))
    return console


def _session() -> Session:
    if session := live().running(_console().course_id):
        return session
    raise AudimaxError(_("No lecture is running."))


def _sender(wish: Claim, console: Console, offer: Offer | None) -> str:
    if wish.source == "browser":
        return console.name
    if offer and offer.hall_microphone:
        return HALL_SENDER
    raise AudimaxError(
        _("The hall's microphone is yours only during your own booking, while its computer is on.")
    )


def _place(offer: Offer | None) -> dict[str, Any]:
    if offer is None:
        return {}
    booking = offer.booking
    stops_at = unattended.switch_off_at(booking, booking.ends_at)
    return {"hall_id": booking.hall_id, "booking_id": booking.id, "stops_at": stops_at}


def _has_hall(offer: Offer) -> bool:
    return unattended.switch_off_at(offer.booking, offer.booking.ends_at) > now()
