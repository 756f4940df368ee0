"""Keeps each lecture's stream in line with the engine, its readers and its sender."""

import logging

from msgspec.structs import replace

from app.campus.courses import get_course
from app.campus.terms.store import GlossaryChanged, course_glossary
from app.core.context import db
from app.core.engine_state import EngineChanged, EngineSaid, engine_state
from app.lectures.records import Lecture
from app.live import archiving, status
from app.live.audience import audience
from app.live.senders import Console, Sender, senders
from app.live.sessions import Session, sessions
from app.live.stream import lecture_id_of
from engine.bus import messages as m
from engine.bus.names import name_of
from engine.glossary import Glossary
from engine.languages import expected_with

log = logging.getLogger(__name__)


def options_of(lecture: Lecture) -> m.StreamOptions:
    course = get_course(db(), lecture.course_id)
    glossary = course_glossary(db(), lecture.course_id)
    expected = expected_with(lecture.lang, *(course.expected if course else ()))
    return m.StreamOptions(
        lecture.lang, (), glossary, bool(course and course.priority), expected, revise=True
    )


def current_glossary(course_id: int) -> Glossary:
    """A hall full of readers asks at once, so a running lecture's copy is used."""
    session = sessions().running(course_id)
    return session.stream.options.glossary if session else course_glossary(db(), course_id)


def configure(course_id: int, anew: bool = False) -> None:
    """Bring a course's stream in line with its readers; `anew` also reads its settings again."""
    if session := sessions().latest(course_id):
        options = options_of(session.lecture) if anew else session.stream.options
        read = [lang for lang in audience().languages(course_id) if lang]
        follows = session.heard_lang and session.heard_lang in options.expected
        lang = session.heard_lang if follows else session.stream.options.lang
        session.stream.configure(replace(options, lang=lang), read)


def follow_glossary(change: GlossaryChanged) -> None:
    configure(change.course_id, anew=True)
    audience().send(change.course_id, "glossary", {})


def open_stream(session: Session) -> None:
    """Unless it is paused, which takes no place, or is still closing after a pause."""
    configure(session.lecture.course_id)
    wanted = session.lecture.state == "live" and not session.stream.is_open
    if wanted and not (engine_state().outage or sessions().shutting_down):
        session.stream.open_or_wait()
    send_order(senders().of(session.lecture))
    status.announce(session.lecture.course_id)


def admit_waiting(at_once: bool = False) -> None:
    """Lectures with priority first, and then those that began first."""
    waiting = [session for session in sessions().all_running() if session.stream.waits_for_room]
    for session in sorted(waiting, key=lambda each: (not each.stream.options.priority, each.lecture.id)):
        _retry(session, at_once)


def tick(session: Session) -> None:
    _retry(session)
    session.stream.tick()
    archiving.wrap_up(session)


def session_of(sender: Sender) -> Session | None:
    """The running lecture that takes its audio from `sender`."""
    session = (
        sessions().running(sender.course_id)
        if isinstance(sender, Console)
        else sessions().in_hall(sender.hall_id)
    )
    return session if session and senders().of(session.lecture) is sender else None


def send_order(sender: Sender | None) -> None:
    """Tell a sender whether to capture, and from where."""
    order: dict[str, object] = {"lecture": None, "capture": False}
    if sender and (session := session_of(sender)):
        order = {
            "lecture": session.lecture.id,
            "capture": session.lecture.state == "live",
            "take": session.lecture.take,
            "run": session.stream.run,
            "offset": session.stream.expected,
            "next": session.stream.next_offset,
        }
    senders().send(sender, "order", order)


def follow_message(said: EngineSaid) -> None:
    message = said.message
    if not (session := sessions().get(lecture_id_of(name_of(message)) or 0)):
        return
    session.stream.handle(message)
    if isinstance(message, m.Progress):
        settled = {"lecture": session.lecture.id, "offset": session.stream.position.settled}
        senders().send(senders().of(session.lecture), "settled", settled)
    elif isinstance(message, m.LanguageHeard):
        session.heard_lang = message.lang
        if message.lang not in session.stream.options.expected:
            session.unexpected_lang = message.lang
        _refresh(session)
    elif isinstance(message, m.Interrupted):
        _resume(session)
    elif isinstance(message, m.Closed):
        if session.lecture.state == "live":  # it was resumed before the engine was done
            open_stream(session)
        admit_waiting(at_once=True)
    elif isinstance(message, m.Failed | m.TranslationFailed):
        log.warning("Lecture %d: %s", session.lecture.id, message.reason)
        status.announce(session.lecture.course_id)
    archiving.wrap_up(session)


def follow_engine(change: EngineChanged) -> None:
    # There may not be room for all.
    for session in sorted(sessions(), key=lambda each: not each.stream.options.priority):
        if change.restarted:
            _resume(session)
        else:
            _refresh(session)
            _retry(session, at_once=True)


def _retry(session: Session, at_once: bool = False) -> None:
    run = session.stream.run
    if session.lecture.state == "live" and not sessions().shutting_down:
        session.stream.retry(at_once)
    if session.stream.run != run:
        send_order(senders().of(session.lecture))


def _resume(session: Session) -> None:
    """Its worker is gone."""
    session.stream.interrupt()
    if session.lecture.state != "live" and session.stream.holds_audio and not engine_state().outage:
        session.stream.finish_held()
    if session.lecture.state == "ended":
        _refresh(session)
    else:
        open_stream(session)


def _refresh(session: Session) -> None:
    archiving.wrap_up(session)
    configure(session.lecture.course_id)
    status.announce(session.lecture.course_id)
