"""Plays the bundled lecture through the real engine, in a loop, as a hall's computer would."""

from pathlib import Path

from app.context import db, now
from app.database import update
from app.live import signals
from app.live.consent import Choices
from app.live.lectures import Lecture
from app.live.sender_events import hear
from app.live.service import Live
from app.timetable import courses, halls
from app.timetable.courses import Course
from engine.audio import read_audio
from engine.caption import SAMPLE_RATE

RECORDING = Path(__file__).with_name("lecture.opus")
TITLE = "Demo lecture (synthetic voice)"
HALL = "Demo hall"
SENDER = "demo"
CHUNK = SAMPLE_RATE // 10
BREATH = bytes(4 * SAMPLE_RATE)


class Demo:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._pcm = b"".join(read_audio(RECORDING)) + BREATH
        self._pcm += bytes(-len(self._pcm) % (2 * CHUNK))
        self._hall = halls.hall_by_name(db(), HALL) or halls.create_hall(db(), HALL)
        self.course = _course()
        if left_over := live.latest(self.course.id):
            live.purge(left_over)
        signals.lecture_starting.connect(self._make_way, live)

    def play(self) -> None:
        """Send the audio that is due. Call it ten times a second."""
        session = self._live.running(self.course.id)
        if session is None:
            if not self._live.engine.outage and not any(self._live.all_running()):
                self._live.begin(self.course, None, "en", Choices(), SENDER, hall_id=self._hall.id)
            return
        due = (now() - session.lecture.started_at) * SAMPLE_RATE
        if due - session.stream.expected > 60 * SAMPLE_RATE:  # the machine slept
            self._live.purge(session)
            return
        while session.lecture.state == "live" and (offset := session.stream.expected) + CHUNK <= due:
            start = 2 * offset % len(self._pcm)
            hear(self._live, session, offset, self._pcm[start : start + 2 * CHUNK])

    def _make_way(self, live: Live, lecture: Lecture) -> None:
        """A laptop may carry only one hall, and somebody's own voice comes first."""
        if lecture.course_id != self.course.id and (session := live.running(self.course.id)):
            live.stop(session, at_once=True)


def _course() -> Course:
    row = db().execute("SELECT id FROM courses WHERE title = ?", [TITLE]).fetchone()
    course = (row and courses.get_course(db(), row[0])) or courses.create_course(db(), TITLE, "en")
    update(db(), "courses", course.id, access="public")
    return course
