"""Plays the bundled lecture through the real engine, in a loop, for as long as somebody reads it."""

import gevent

from app.campus import courses, halls
from app.campus.courses import Course
from app.core.context import db, now
from app.core.engine_state import engine_state
from app.core.events import listen
from app.lectures.consent import Choices
from app.lectures.erasure import erase
from app.lectures.events import LectureStarting, Part
from app.live import control
from app.live.audience import audience
from app.live.demo import RECORDING
from app.live.sender_events import take_audio
from app.live.sessions import sessions
from engine.audio import read_audio
from engine.caption import SAMPLE_RATE

TITLE = "Demo lecture (synthetic voice)"
HALL = "Demo hall"
SENDER = "demo"
CHUNK = SAMPLE_RATE // 10
REST_AFTER_S = 20
"""Without a reader. A reload takes less."""
BREATH = bytes(4 * SAMPLE_RATE)


class Demo:
    def __init__(self) -> None:
        self._pcm = b"".join(read_audio(RECORDING)) + BREATH
        self._pcm += bytes(-len(self._pcm) % (2 * CHUNK))
        self._hall = halls.hall_by_name(db(), HALL) or halls.create_hall(db(), HALL)
        self.course = _course()
        if left_over := sessions().latest(self.course.id):
            erase([left_over.lecture], Part.CAPTIONS)
        self._watched_at, self._zero_at = now(), 0.0
        """The second is when the recording would have begun, had it never rested."""
        listen(LectureStarting, self._make_way)

    def play(self) -> None:
        while not sessions().shutting_down:
            self._send_what_is_due()
            gevent.sleep(CHUNK / SAMPLE_RATE)

    def _send_what_is_due(self) -> None:
        session = sessions().running(self.course.id)
        if session is None:
            if not engine_state().outage and not any(sessions().all_running()):
                control.begin(self.course, (), "en", Choices(), SENDER, hall_id=self._hall.id)
                self._watched_at = self._zero_at = now()
            return
        if audience().languages(self.course.id):
            self._watched_at = now()
        if now() - self._watched_at > REST_AFTER_S:
            control.pause(session)
            return
        if session.lecture.state == "paused":
            control.resume(session)
            self._zero_at = now() - session.stream.position.received / SAMPLE_RATE
        due = (now() - self._zero_at) * SAMPLE_RATE
        if due - session.stream.expected > 60 * SAMPLE_RATE:  # the machine slept
            erase([session.lecture], Part.CAPTIONS)
            return
        while session.lecture.state == "live" and (offset := session.stream.expected) + CHUNK <= due:
            start = 2 * offset % len(self._pcm)
            take_audio(session, offset, self._pcm[start : start + 2 * CHUNK])

    def _make_way(self, starting: LectureStarting) -> None:
        """A laptop may carry only one hall, and somebody's own voice comes first."""
        if starting.lecture.course_id != self.course.id and (session := sessions().running(self.course.id)):
            control.stop(session, at_once=True)


def _course() -> Course:
    row = db().execute("SELECT id FROM courses WHERE title = ?", [TITLE]).fetchone()
    course = (row and courses.get_course(db(), row[0])) or courses.create_course(db(), TITLE, "en")
    courses.change_course(db(), course.id, course.title, course.lang, "public")
    return course
