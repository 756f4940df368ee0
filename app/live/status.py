"""What readers and consoles are told about a course, and telling them when it changes."""

from typing import Any

from msgspec import Struct, to_builtins

from app.context import db, now
from app.live import consent, rules, unattended
from app.live.lectures import HALL_SENDER, TO_BE_HELD
from app.live.senders import Console
from app.live.service import Live, Session
from app.timetable import bookings, courses, halls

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
    catching_up: bool = False
    failed: list[str] = []
    """Languages that are not being translated for now."""
    notices: list[str] = []
    next: Coming | None = None


def shown_state(live: Live, session: Session) -> rules.Shown:
    stream = session.stream
    works = not (live.engine.outage or stream.problem)
    return rules.shown_state(
        session.lecture.state, works, stream.without_audio_s, session.sound.warning == "silence"
    )


def course_status(live: Live, course_id: int) -> Status:
    session, coming = live.latest(course_id), None
    hall_id = session.lecture.hall_id if session else None
    if not live.running(course_id):
        where = f"{TO_BE_HELD} AND b.course_id = ?2 AND {consent.CAPTIONED}"
        for booking in bookings.select_bookings(db(), where, [now(), course_id], 1):
            coming, hall_id = Coming(booking.starts_at, booking.hall_name), booking.hall_id
    notices = [each.text for each in halls.current_notices(db(), now()) if each.hall_id in (None, hall_id)]
    if session is None:
        course = courses.get_course(db(), course_id)
        lang = course.lang if course else "en"
        return Status("idle", lang, live.engine.targets(lang), notices=notices, next=coming)
    lecture, stream = session.lecture, session.stream
    return Status(
        shown_state(live, session),
        lecture.lang,
        live.engine.targets(lecture.lang),
        lecture=lecture.id,
        started_at=lecture.started_at,
        keep_text=lecture.keep_text,
        keep_audio=lecture.keep_audio,
        reason=stream.problem,
        catching_up=stream.catching_up and lecture.state == "live",
        failed=sorted(stream.failed_languages),
        notices=notices,
        next=coming,
    )


def console_state(live: Live, console: Console, status: Status) -> dict[str, Any]:
    languages = live.audience.languages(console.course_id)
    offer = unattended.offer(live, console.course_id, console.user_id)
    state = {
        "status": to_builtins(status),
        "now": now(),
        "engine_ready": not live.engine.outage,
        "readers": languages.total(),
        "by_language": rules.readers_by_language(lang or status.lang for lang in languages.elements()),
        "hall_microphone": bool(offer and offer.hall_microphone),
    }
    if session := live.running(console.course_id):
        lecture, sender = session.lecture, live.senders.of(session.lecture)
        source = "hall" if lecture.sender == HALL_SENDER else "here" if sender is console else "elsewhere"
        last = live.log.last_spoken(lecture.id, 2)
        state["running"] = {
            "source": source,
            "connected": sender is not None,
            "own": lecture.user_id == console.user_id,
            "stops_at": lecture.stops_at if source == "hall" else None,
            "keep_text": lecture.keep_text,
            "keep_audio": lecture.keep_audio,
            "warning": session.sound.warning,
            "delay": session.stream.delays[None].seconds,
            "text": " ".join(line.text for line in reversed(last)),
        }
    return state


class Announcer:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._refreshed_at = 0.0

    def announce(self, course_id: int) -> None:
        status = course_status(self._live, course_id)
        self._live.audience.send_status(course_id, status)
        for console in self._live.senders.consoles_of(course_id):
            self._live.senders.send(console, "state", console_state(self._live, console, status))

    def tick(self, live: Live) -> None:
        course_ids = {session.lecture.course_id for session in live.all_running()}
        course_ids |= {console.course_id for console in live.senders.consoles.values()}
        if now() - self._refreshed_at >= IDLE_REFRESH_S:
            self._refreshed_at = now()
            course_ids |= live.audience.course_ids()
        for course_id in course_ids:
            self.announce(course_id)
