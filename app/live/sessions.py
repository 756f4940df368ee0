"""The lectures that are in the live log. Features read them here; only this package changes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from app.core.context import db, service
from app.core.deferred_writes import writes
from app.lectures.records import Lecture, change_lecture
from app.live.sound import SoundMeter
from app.live.stream import Stream


@dataclass
class Session:
    """A lecture from its start until its log is purged."""

    lecture: Lecture
    """It is ahead of the database while the disk is full."""
    stream: Stream
    sound: SoundMeter = field(default_factory=SoundMeter)
    wrapped_up: bool = False
    """Its last line is final."""
    heard_lang: str | None = None
    """What the engine or the lecturer has last said that the speech is in."""
    unexpected_lang: str | None = None
    """The last one that was heard and only marked."""

    def change(self, **values: Any) -> None:
        lecture_id = self.lecture.id
        writes().write((lecture_id, *values), partial(change_lecture, db(), lecture_id, **values))
        self.lecture = replace(self.lecture, **values)


class Sessions:
    def __init__(self) -> None:
        self.shutting_down = False
        self._all: dict[int, Session] = {}
        self._latest: dict[int, Session] = {}
        self._course_in_hall: dict[int, int] = {}

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._all.values()))

    def get(self, lecture_id: int) -> Session | None:
        return self._all.get(lecture_id)

    def latest(self, course_id: int) -> Session | None:
        """The course's running lecture, or else its last one while that is in the log."""
        return self._latest.get(course_id)

    def running(self, course_id: int) -> Session | None:
        session = self._latest.get(course_id)
        return session if session and session.lecture.state != "ended" else None

    def all_running(self) -> Iterator[Session]:
        return (session for session in list(self._latest.values()) if session.lecture.state != "ended")

    def in_hall(self, hall_id: int) -> Session | None:
        session = self.running(self._course_in_hall.get(hall_id, 0))
        return session if session and session.lecture.hall_id == hall_id else None

    def add(self, session: Session) -> None:
        """Again when it has moved to a hall."""
        lecture = session.lecture
        self._all[lecture.id] = self._latest[lecture.course_id] = session
        if lecture.hall_id and lecture.state != "ended":
            self._course_in_hall[lecture.hall_id] = lecture.course_id

    def remove(self, session: Session) -> None:
        del self._all[session.lecture.id]
        if self._latest.get(session.lecture.course_id) is session:
            del self._latest[session.lecture.course_id]


def sessions() -> Sessions:
    return service(Sessions)
