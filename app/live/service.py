"""The lectures that are running, and everything that changes one.

Nothing here waits, so under gevent each method is one indivisible step.
"""

import functools
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from blinker import Signal
from flask import Flask, current_app
from msgspec.structs import replace

from app.context import Services
from app.database import insert, update
from app.i18n import _, language_name
from app.live import consent, kept, rules, signals
from app.live.audience import Audience
from app.live.consent import Choices, Purpose
from app.live.engine_state import EngineState
from app.live.lectures import Lecture, get_lecture, lectures_by, running_lectures
from app.live.log import Entry, LiveLog
from app.live.recordings import Recordings
from app.live.scrubbing import Scrubber
from app.live.senders import Console, Sender, Senders
from app.live.sound import SoundMeter
from app.live.storage import Storage
from app.live.stream import Stream, lecture_id_of
from app.timetable.courses import Course, get_course
from engine.bus import messages as m
from engine.bus.names import name_of
from engine.caption import Caption
from engine.errors import AudimaxError
from engine.glossary import Glossary
from engine.languages import language_code

log = logging.getLogger(__name__)

CLOSING_S = 60
"""An ended lecture's log is not purged sooner while the engine is still captioning its last audio."""
SHUTDOWN_S = 5


@dataclass
class Session:
    """A lecture from its start until its log is purged."""

    lecture: Lecture
    stream: Stream
    sound: SoundMeter = field(default_factory=SoundMeter)
    wrapped_up: bool = False


class Live:
    def __init__(self, app: Flask, services: Services) -> None:
        self.engine = EngineState(
            services.bus, lambda: sum(s.stream.is_open for s in self._sessions.values())
        )
        self.storage = Storage(services.clock)
        self.log = LiveLog(services.settings.data, self.storage)
        self.scrubber = Scrubber(services.settings.data)
        self.shutting_down = False
        self.recordings = Recordings(services.settings.data)
        self.audience = Audience(services.socketio)
        self.senders = Senders(services.socketio)
        self.glossary_of: Callable[[int], Glossary] = lambda _course_id: ()
        """Replaced by the feature that keeps glossaries, which calls `configure` when one changes."""
        self.on_change: Callable[[int], None] = lambda _course_id: None
        """Told of a course whose status may have changed."""
        self._app, self._db, self._bus, self._clock = app, services.db, services.bus, services.clock
        self._log_seconds = services.settings.log_minutes * 60
        self._sessions: dict[int, Session] = {}
        self._latest: dict[int, Session] = {}
        self._course_in_hall: dict[int, int] = {}

    def start(self) -> None:
        """Take up the lectures that were running when the server stopped, and start the engine."""
        for lecture_id in sorted(
            {*self.log.lecture_ids(), *(each.id for each in running_lectures(self._db))}
        ):
            if lecture := get_lecture(self._db, lecture_id):
                self._add(lecture)
            else:
                self.log.purge(lecture_id)
        self.sweep_recordings()
        self.tick()
        self._bus.start(self._on_event)

    def shut_down(self) -> None:
        """Caption and store the audio that has arrived. Lectures stay running, for the next start.

        The one method that waits: `SHUTDOWN_S` at most.
        """
        self.shutting_down = True
        streams = [session.stream for session in self._sessions.values()]
        for stream in streams:
            stream.close()
        deadline = time.monotonic() + SHUTDOWN_S
        while any(stream.is_open for stream in streams) and time.monotonic() < deadline:
            time.sleep(0.05)
        for session in list(self._sessions.values()):
            session.stream.cancel()
            self._wrap_up(session)
        self.storage.catch_up()
        if self.storage.behind:
            log.error("%s What was waiting is lost.", self.storage.problem)
        time.sleep(0.1)  # the last captions are on their way to readers

    def tick(self) -> None:
        now = self._clock()
        self.storage.catch_up()
        for session in list(self._sessions.values()):
            ended_at = session.lecture.ended_at
            if ended_at is None:
                if rules.is_over(session.lecture, session.stream.without_audio_s, now):
                    self.stop(session)
            elif now - ended_at >= max(self._log_seconds, CLOSING_S if session.stream.is_open else 0):
                self.purge(session)
                continue
            self._retry(session)
            session.stream.tick()
        if not any(self.all_running()):
            self.scrubber.use_lull(now)
        self._notify(signals.ticked)

    def latest(self, course_id: int) -> Session | None:
        """The course's running lecture, or else its last one while that is in the log."""
        return self._latest.get(course_id)

    def session(self, lecture_id: int) -> Session | None:
        return self._sessions.get(lecture_id)

    @property
    def storage_problem(self) -> str | None:
        """Why lines are being held in memory instead of being stored."""
        return self.storage.problem

    def ready_for(self, session: Session) -> m.Ready | None:
        return self.engine.ready_for(session.stream.name)

    def running(self, course_id: int) -> Session | None:
        session = self._latest.get(course_id)
        return session if session and session.lecture.state != "ended" else None

    def all_running(self) -> Iterator[Session]:
        return (session for session in list(self._latest.values()) if session.lecture.state != "ended")

    def in_hall(self, hall_id: int) -> Session | None:
        session = self.running(self._course_in_hall.get(hall_id, 0))
        return session if session and session.lecture.hall_id == hall_id else None

    def begin(
        self,
        course: Course,
        user_id: int | None,
        lang: str,
        choices: Choices,
        sender: str,
        *,
        hall_id: int | None = None,
        booking_id: int | None = None,
        stops_at: float | None = None,
    ) -> Session:
        """`user_id` is the speaker, whose consent is recorded with the lecture."""
        lang, now = self.spoken_language(lang), self._clock()
        lecture_id = 0

        def record() -> None:
            nonlocal lecture_id
            with self._db.atomic():
                lecture_id = insert(
                    self._db,
                    "lectures",
                    course_id=course.id,
                    hall_id=hall_id,
                    booking_id=booking_id,
                    user_id=user_id,
                    lang=lang,
                    state="live",
                    keep_text=choices.keep_text,
                    keep_audio=choices.keep_audio,
                    started_at=now,
                    sender=sender,
                    stops_at=stops_at,
                )
                if user_id is not None:
                    consent.give(self._db, user_id, course.id, choices, now, lecture_id=lecture_id)

        self.scrubber.give_way()
        # What is waiting may be a withdrawal of consent.
        if self.storage.behind or not self.storage.attempt(record):
            raise AudimaxError(
                _("Your consent cannot be recorded, since the server cannot write to its disk.")
            )
        lecture = get_lecture(self._db, lecture_id)
        assert lecture
        self._notify(signals.lecture_starting, lecture=lecture)
        session = self._add(lecture)
        self._open(session)
        return session

    def spoken_language(self, typed: str) -> str:
        lang = language_code(typed)
        if self.engine.ready and lang not in self.engine.spoken_languages:
            raise AudimaxError(
                _("The speech model does not know %(language)s.", language=language_name(lang))
            )
        return lang

    def pause(self, session: Session) -> None:
        if session.lecture.state == "live":
            self._new_take(session, state="paused")
            session.stream.flush()

    def resume(self, session: Session) -> None:
        if session.lecture.state == "paused":
            self._new_take(session, state="live")

    def hand_over(self, session: Session, sender: str, **changes: Any) -> None:
        previous = self.senders.of(session.lecture)
        self._new_take(session, sender=sender, **changes)
        if previous:
            self.send_order(previous)

    def switch_language(self, session: Session, lang: str) -> None:
        self.change(session, lang=self.spoken_language(lang))
        self.configure(session.lecture.course_id)

    def stop(self, session: Session, at_once: bool = False) -> None:
        """Unless `at_once`, the audio that has arrived is still captioned."""
        if session.lecture.state != "ended":
            self.change(session, state="ended", ended_at=self._clock())
            self._order(session)
            if at_once:
                session.stream.cancel()
            session.stream.close()
            self._wrap_up(session)

    def change(self, session: Session, **values: Any) -> None:
        self._update(session.lecture.id, values)
        session.lecture = replace(session.lecture, **values)
        if "hall_id" in values:
            self._note_hall(session.lecture)
        self.on_change(session.lecture.course_id)

    def configure(self, course_id: int, anew: bool = False) -> None:
        """Bring a course's stream in line with its readers; `anew` also reads its settings again."""
        if session := self.latest(course_id):
            options = self._options(session.lecture) if anew else session.stream.options
            read = [lang for lang in self.audience.languages(course_id) if lang]
            session.stream.configure(replace(options, lang=session.lecture.lang), read)

    def revise(self, lecture_id: int, *captions: Caption) -> list[Caption]:
        """Replace final lines, or with empty text cut them. A spoken line's translations are made anew.

        Returns the lines as stored, without those whose spoken line is not final in the log.
        """
        if not (session := self._sessions.get(lecture_id)):
            return []
        revised = [stored for caption in captions if (stored := session.stream.revise(caption))]
        if not all(line.text for line in revised):
            self.log.scrub(lecture_id)
        return revised

    def session_of(self, sender: Sender) -> Session | None:
        """The running lecture that takes its audio from `sender`."""
        session = (
            self.running(sender.course_id) if isinstance(sender, Console) else self.in_hall(sender.hall_id)
        )
        return session if session and self.senders.of(session.lecture) is sender else None

    def send_order(self, sender: Sender) -> None:
        order: dict[str, object] = {"lecture": None, "capture": False}
        if session := self.session_of(sender):
            order = {
                "lecture": session.lecture.id,
                "capture": session.lecture.state == "live",
                "take": session.lecture.take,
                "run": session.stream.run,
                "offset": session.stream.expected,
                "next": session.stream.next_offset,
            }
        self.senders.send(sender, "order", order)

    def withdraw(self, user_id: int, course_id: int, purpose: Purpose) -> None:
        """Withdraw a speaker's consent for a course, and delete what it covered."""
        withdrawal = (user_id, course_id, purpose, self._clock())
        self.storage.write(withdrawal, lambda: consent.record_withdrawal(self._db, *withdrawal))
        given_up = {"captions": ("keep_text", "keep_audio"), "text": ("keep_text",), "audio": ("keep_audio",)}
        changes = dict.fromkeys(given_up[purpose], False)
        lecture_ids = [lecture.id for lecture in lectures_by(self._db, user_id, course_id)]
        for lecture_id in lecture_ids:
            if session := self._sessions.get(lecture_id):
                self.change(session, **changes)
                if purpose == "captions" or (purpose == "text" and session.lecture.state == "ended"):
                    self.purge(session)
            else:
                self._update(lecture_id, changes)
            if "keep_audio" in changes:
                self.recordings.delete(lecture_id)
        self._notify_surely(signals.consent_withdrawn, lecture_ids=lecture_ids, purpose=purpose)
        if "keep_text" in changes:
            self.storage.write(object(), lambda: kept.delete_lines(self._db, lecture_ids))

    def purge(self, session: Session) -> None:
        """End a lecture if it is running, and remove it from the live log."""
        self.stop(session, at_once=True)
        session.stream.cancel()
        if session.wrapped_up:
            self._keep_text(session)  # readers may have asked for more translations since
        self._wrap_up(session)
        lecture = session.lecture
        del self._sessions[lecture.id]
        self.log.purge(lecture.id)
        if self._latest.get(lecture.course_id) is session:
            del self._latest[lecture.course_id]
            self.on_change(lecture.course_id)

    def sweep_recordings(self) -> None:
        """Delete the audio of lectures that are gone, and compress what a restart left raw."""
        for lecture_id in self.recordings.lecture_ids():
            lecture = get_lecture(self._db, lecture_id)
            if not (lecture and lecture.keep_audio):
                self.recordings.delete(lecture_id)
            elif lecture.state == "ended":
                self.recordings.finish(lecture_id)

    def _add(self, lecture: Lecture) -> Session:
        publish = functools.partial(self._publish, lecture.id)
        stream = Stream(
            lecture.id, self._options(lecture), self._bus, self.engine, self.log, self._clock, publish
        )
        session = self._sessions[lecture.id] = self._latest[lecture.course_id] = Session(lecture, stream)
        self._note_hall(lecture)
        self.on_change(lecture.course_id)
        return session

    def _note_hall(self, lecture: Lecture) -> None:
        if lecture.hall_id and lecture.state != "ended":
            self._course_in_hall[lecture.hall_id] = lecture.course_id

    def _options(self, lecture: Lecture) -> m.StreamOptions:
        course = get_course(self._db, lecture.course_id)
        return m.StreamOptions(
            lecture.lang, (), self.glossary_of(lecture.course_id), bool(course and course.priority)
        )

    def _open(self, session: Session) -> None:
        self.configure(session.lecture.course_id)
        if not (self.engine.outage or self.shutting_down):
            session.stream.open()
        self._order(session)
        self.on_change(session.lecture.course_id)

    def _retry(self, session: Session, at_once: bool = False) -> None:
        run = session.stream.run
        if session.lecture.state != "ended" and not self.shutting_down:
            session.stream.retry(at_once)
        if session.stream.run != run:
            self._order(session)

    def _resume(self, session: Session) -> None:
        """Its worker is gone."""
        session.stream.interrupt()
        if session.lecture.state == "ended":
            self._refresh(session)
        else:
            self._open(session)

    def _refresh(self, session: Session) -> None:
        self._wrap_up(session)
        self.configure(session.lecture.course_id)
        self.on_change(session.lecture.course_id)

    def _update(self, lecture_id: int, values: dict[str, Any]) -> None:
        self.storage.write((lecture_id, *values), lambda: update(self._db, "lectures", lecture_id, **values))

    def _notify(self, signal: Signal, **details: Any) -> None:
        """A listener that meets a full disk holds up neither captions nor the other listeners."""
        for listener in signal.receivers_for(self):
            self.storage.attempt(functools.partial(listener, self, **details))

    def _notify_surely(self, signal: Signal, **details: Any) -> None:
        """After all that is waiting to be stored. A listener that meets a full disk is called again."""
        for listener in signal.receivers_for(self):
            self.storage.write(object(), functools.partial(listener, self, **details))

    def _new_take(self, session: Session, **changes: Any) -> None:
        session.stream.new_take(was_paused=session.lecture.state == "paused")
        self.change(session, take=session.lecture.take + 1, **changes)
        self._order(session)

    def _order(self, session: Session) -> None:
        if sender := self.senders.of(session.lecture):
            self.send_order(sender)

    def _wrap_up(self, session: Session) -> None:
        if session.lecture.state == "ended" and not session.stream.is_open and not session.wrapped_up:
            session.wrapped_up = True
            session.stream.close()
            session.stream.mark_unheard()
            self._keep_text(session)
            self.recordings.finish(session.lecture.id)
            self._notify_surely(signals.lecture_ended, lecture=session.lecture)

    def _keep_text(self, session: Session) -> None:
        def keep() -> None:
            if session.lecture.keep_text:
                kept.keep_lines(self._db, session.lecture.id, self.log.final_lines(session.lecture.id))

        self.storage.write(object(), keep)

    def _publish(self, lecture_id: int, entry: Entry, delay: float | None) -> None:
        lecture, caption = self._sessions[lecture_id].lecture, entry.caption
        latest = self.latest(lecture.course_id)
        if latest and latest.lecture.id == lecture.id:
            self.audience.send_caption(lecture.course_id, entry, delay)
        if caption.revision:
            self._notify_surely(signals.line_revised, lecture=lecture, caption=caption)
        elif caption.final and not caption.source:
            self._notify(signals.line_final, lecture=lecture, caption=caption)

    def _on_event(self, event: m.Event) -> None:
        with self._app.app_context():
            if (lecture_id := lecture_id_of(name_of(event))) is None:
                self._on_engine_event(event)
                self._notify(signals.engine_event, event=event)
            elif session := self._sessions.get(lecture_id):
                session.stream.handle(event)
                if isinstance(event, m.Progress):
                    settled = {"lecture": lecture_id, "offset": session.stream.position.settled}
                    self.senders.send(self.senders.of(session.lecture), "settled", settled)
                elif isinstance(event, m.Interrupted):
                    self._resume(session)
                elif isinstance(event, m.Failed | m.TranslationFailed):
                    log.warning("Lecture %d: %s", lecture_id, event.reason)
                    self.on_change(session.lecture.course_id)
                self._wrap_up(session)

    def _on_engine_event(self, event: m.Event) -> None:
        if isinstance(event, m.Ready):
            self.engine.announce(event)
        elif isinstance(event, m.Unavailable):
            self.engine.outage = event
        else:
            return
        restarted = isinstance(event, m.Unavailable) or event.first
        # There may not be room for all.
        for session in sorted(self._sessions.values(), key=lambda each: not each.stream.options.priority):
            if restarted:
                self._resume(session)
            else:
                self._refresh(session)
                self._retry(session, at_once=True)


def live() -> Live:
    service: Live = current_app.extensions["live"]
    return service
