"""What readers and consoles are told about a course, and telling them when it changes."""

from typing import Any

from msgspec import Struct, to_builtins

from app.campus import bookings, courses, halls
from app.core.context import db, let_captions_pass, now
from app.core.engine_state import engine_state
from app.lectures import consent
from app.lectures.log import live_log
from app.lectures.records import HALL_SENDER, TO_BE_HELD
from app.live import rules
from app.live.audience import audience
from app.live.senders import Console, senders
from app.live.sessions import Session, sessions
from app.live.stream import FULL
from app.live.timetable import current_booking

IDLE_REFRESH_S = 15


class Coming(Struct, frozen=True):
    starts_at: int
    hall: str


class Status(Struct, frozen=True, omit_defaults=True):
    state: rules.Shown
    lang: str
    languages: list[str]
    """The translations on offer."""
    lecture: int | None = None
    started_at: float | None = None
    keep_text: bool = False
    keep_audio: bool = False
    """Students are told, since they are heard too."""
    reason: str | None = None
    """Why captions are unavailable, where the engine has said more than that it is starting."""
    full: bool = False
    """The reason is that the engine has no room yet."""
    catching_up: bool = False
    failed: list[str] = []
    """Languages that are not being translated for now."""
    weak: list[str] = []
    """Languages whose translation often gets the meaning wrong."""
    awaited: dict[str, int] = {}
    """Languages whose model is still being fetched, with the percent that has come."""
    notices: list[str] = []
    next: Coming | None = None


def shown_state(session: Session) -> rules.Shown:
    stream = session.stream
    works = not (engine_state().outage or stream.problem)
    return rules.shown_state(
        session.lecture.state, works, stream.without_audio_s, session.sound.warning == "silence"
    )


def course_status(course_id: int) -> Status:
    session, coming = sessions().latest(course_id), None
    hall_id = session.lecture.hall_id if session else None
    if not sessions().running(course_id):
        where = f"{TO_BE_HELD} AND b.course_id = ?2 AND {consent.CAPTIONED}"
        for booking in bookings.select_bookings(db(), where, [now(), course_id], 1):
            coming, hall_id = Coming(booking.starts_at, booking.hall_name), booking.hall_id
    notices = [each.text for each in halls.current_notices(db(), now()) if each.hall_id in (None, hall_id)]
    if session is None:
        course = courses.get_course(db(), course_id)
        lang = course.lang if course else "en"
        return Status("idle", **_languages(lang), notices=notices, next=coming)
    lecture, stream = session.lecture, session.stream
    return Status(
        shown_state(session),
        **_languages(stream.options.lang),
        lecture=lecture.id,
        started_at=lecture.started_at,
        keep_text=lecture.keep_text,
        keep_audio=lecture.keep_audio,
        reason=stream.problem,
        full=stream.problem == FULL,
        catching_up=stream.catching_up and lecture.state == "live",
        failed=sorted(stream.failed_languages),
        notices=notices,
        next=coming,
    )


def _languages(spoken: str) -> dict[str, Any]:
    engine = engine_state()
    offer = {"languages": engine.targets(spoken), "weak": engine.weak_targets(spoken)}
    return {"lang": spoken, "awaited": engine.awaited_targets(spoken), **offer}


def console_state(console: Console, status: Status) -> dict[str, Any]:
    languages = audience().languages(console.course_id)
    booked = current_booking(console.course_id, console.user_id)
    state = {
        "status": to_builtins(status),
        "now": now(),
        "engine_ready": not engine_state().outage,
        "engine_full": not (engine_state().outage or engine_state().has_room),
        "readers": languages.total(),
        "by_language": rules.readers_by_language(lang or status.lang for lang in languages.elements()),
        "hall_microphone": bool(booked and booked.hall_microphone),
    }
    if session := sessions().running(console.course_id):
        lecture, sender = session.lecture, senders().of(session.lecture)
        source = "hall" if lecture.sender == HALL_SENDER else "here" if sender is console else "elsewhere"
        last, unexpected = live_log().last_spoken(lecture.id, 2), session.unexpected_lang
        state["running"] = {
            "source": source,
            "take": lecture.take,
            "connected": sender is not None,
            "own": lecture.user_id == console.user_id,
            "stops_at": lecture.stops_at if source == "hall" else None,
            "keep_text": lecture.keep_text,
            "keep_audio": lecture.keep_audio,
            "warning": session.sound.warning,
            "unexpected": None if unexpected in session.stream.options.expected else unexpected,
            "delay": session.stream.delays[None].seconds,
            "text": " ".join(line.text for line in reversed(last)),
        }
    return state


def announce(course_id: int) -> None:
    status = course_status(course_id)
    audience().send_status(course_id, status)
    for console in senders().consoles_of(course_id):
        senders().send(console, "state", console_state(console, status))


def announce_active() -> None:
    course_ids = {session.lecture.course_id for session in sessions().all_running()}
    _announce_each(course_ids | {console.course_id for console in senders().consoles.values()})


def announce_to_all_readers() -> None:
    _announce_each(audience().course_ids())


def _announce_each(course_ids: set[int]) -> None:
    for number, course_id in enumerate(course_ids, 1):
        announce(course_id)
        if number % 20 == 0:
            let_captions_pass()
