"""A lecture's states, from its start until it leaves the live log.

Only `tick` and `shut_down` wait, so under gevent each other function is one indivisible step.
"""

import functools
import logging
import time
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from app.campus.courses import Course, get_course, set_other_languages
from app.core.context import db, now, settings
from app.core.deferred_writes import writes
from app.core.engine_state import engine_state
from app.core.events import publish
from app.core.i18n import _
from app.lectures import consent
from app.lectures.consent import Choices
from app.lectures.erasure import erase
from app.lectures.events import Erased, LectureStarting, Part
from app.lectures.log import live_log
from app.lectures.records import Lecture, create_lecture, get_lecture, unfinished_lectures, use_up_bookings
from app.live import archiving, publishing, rules, status, streams
from app.live.audience import audience
from app.live.senders import senders
from app.live.sessions import Session, sessions
from app.live.stream import Stream
from engine.errors import AudimaxError

log = logging.getLogger(__name__)

CLOSING_S = 60
"""An ended lecture's log is not purged sooner while the engine is still captioning its last audio."""
SHUTDOWN_S = 5


def take_up() -> None:
    """The lectures that were in the log when the server stopped."""
    for lecture_id in sorted({*live_log().lecture_ids(), *(each.id for each in unfinished_lectures(db()))}):
        if lecture := get_lecture(db(), lecture_id):
            archiving.wrap_up(_add(lecture))
        else:
            live_log().purge(lecture_id)


def shut_down() -> None:
    """Caption and store the audio that has arrived. Lectures stay running, for the next start."""
    sessions().shutting_down = True
    for session in sessions():
        session.stream.close(resumes=session.lecture.state == "live")
    deadline = time.monotonic() + SHUTDOWN_S
    while engine_state().open_streams and time.monotonic() < deadline:
        time.sleep(0.05)
    for session in sessions():
        session.stream.cancel()
        archiving.wrap_up(session)
    writes().catch_up()
    if writes().behind:
        log.error("%s What was waiting is lost.", writes().problem)
    time.sleep(0.1)  # the last captions are on their way to readers


def tick() -> None:
    streams.admit_waiting()
    expired = []
    for session in sessions():
        lecture = session.lecture
        if lecture.ended_at is None:
            if rules.is_over(lecture, session.stream.without_audio_s, now()):
                stop(session)
        elif now() - lecture.ended_at >= max(
            settings().log_minutes * 60, CLOSING_S * (not session.wrapped_up)
        ):
            stop(session, at_once=True)
            expired += [session] if session.lecture.transcribed else []
        streams.tick(session)
    erase([session.lecture for session in expired], Part.CAPTIONS)


def begin(
    course: Course, speakers: Sequence[int], lang: str, choices: Choices, sender: str, **place: Any
) -> Session:
    """The consent of each speaker is recorded with the lecture. `place` holds its hall and booking."""
    lang, created = engine_state().spoken_language(lang), list[Lecture]()

    def record() -> None:
        with db().atomic():
            lecture = create_lecture(
                db(),
                course_id=course.id,
                user_id=next(iter(speakers), None),
                lang=lang,
                state="live",
                keep_text=choices.keep_text,
                keep_audio=choices.keep_audio,
                started_at=now(),
                sender=sender,
                **place,
            )
            for user_id in speakers:
                consent.give(db(), user_id, course.id, choices, lecture.started_at, lecture_id=lecture.id)
        created.append(lecture)

    # What is waiting may be a withdrawal of consent.
    if writes().behind or not writes().attempt(record):
        raise AudimaxError(_("Your consent cannot be recorded, since the server cannot write to its disk."))
    publish(LectureStarting(created[0]))
    session = _add(created[0])
    streams.open_stream(session)
    return session


def pause(session: Session) -> None:
    if session.lecture.state == "live":
        session.stream.close()
        new_take(session, state="paused")


def resume(session: Session) -> None:
    if session.lecture.state == "paused":
        session.stream.new_take(was_paused=True)
        session.change(take=session.lecture.take + 1, state="live")
        streams.open_stream(session)


def hand_over(session: Session, sender: str, **place: Any) -> None:
    previous = senders().of(session.lecture)
    new_take(session, sender=sender, **place)
    streams.send_order(previous)


def new_take(session: Session, **changes: Any) -> None:
    """The sender drops what it has not sent, and counts on from what has arrived."""
    session.stream.new_take(was_paused=session.lecture.state == "paused")
    change(session, take=session.lecture.take + 1, **changes)
    streams.send_order(senders().of(session.lecture))


def switch_language(session: Session, lang: str) -> None:
    session.heard_lang = engine_state().spoken_language(lang)
    session.change(lang=session.heard_lang)
    _follow_languages(session.lecture.course_id)


def add_language(session: Session, lang: str) -> None:
    """For this lecture and the course's later ones."""
    lang = engine_state().spoken_language(lang)
    if course := get_course(db(), session.lecture.course_id):
        set_other_languages(db(), course.id, {*course.other_langs.split(), lang} - {course.lang})
        _follow_languages(course.id)


def _follow_languages(course_id: int) -> None:
    streams.configure(course_id, anew=True)
    status.announce(course_id)


def stop(session: Session, at_once: bool = False) -> None:
    """Unless `at_once`, the audio that has arrived is still captioned."""
    was_running = session.lecture.state != "ended"
    if was_running:
        writes().write(object(), functools.partial(use_up_bookings, db(), session.lecture, now()))
        change(session, state="ended", ended_at=now(), transcribed=not session.lecture.keep_text)
        streams.send_order(senders().of(session.lecture))
    if at_once:
        session.stream.cancel()
    elif was_running:
        session.stream.close()
    archiving.wrap_up(session)


def change(session: Session, **values: Any) -> None:
    session.change(**values)
    if "hall_id" in values:
        sessions().add(session)
    status.announce(session.lecture.course_id)


def follow_erasure(erased: Erased) -> None:
    lecture = erased.lecture
    if session := sessions().get(lecture.id):
        if Part.TEXT in erased.parts:
            session.lecture = replace(session.lecture, keep_text=False, transcribed=True)
        if Part.AUDIO in erased.parts:
            session.lecture = replace(session.lecture, keep_audio=False)
        if Part.CAPTIONS in erased.parts:
            stop(session, at_once=True)
            sessions().remove(session)
        status.announce(lecture.course_id)
    if Part.CAPTIONS in erased.parts and not lecture.keep_text:
        audience().send(lecture.course_id, "erased", {"lecture": lecture.id})


def _add(lecture: Lecture) -> Session:
    stream = Stream(
        lecture.id, streams.options_of(lecture), functools.partial(publishing.send_line, lecture.id)
    )
    sessions().add(session := Session(lecture, stream))
    status.announce(lecture.course_id)
    return session
