"""The students' socket. docs/live-protocol.md describes it."""

from collections import OrderedDict
from typing import Annotated, Protocol

from limits import parse
from msgspec import Meta, Raw, Struct, field, json

from app.campus import frame_passes
from app.campus.access import may_read, visitor_of
from app.campus.courses import get_course
from app.core.context import db, now
from app.core.i18n import _
from app.core.security import limiter
from app.core.sockets import READ, Count, on_connect, on_disconnect, on_event, socket_id
from app.lectures.display import for_readers
from app.lectures.log import Entry, live_log
from app.live import streams
from app.live.audience import Reader, audience
from app.live.status import Status, course_status
from engine.errors import AudimaxError
from engine.languages import language_code

PAGE_LINES = 50
LONGEST_CATCH_UP = 1000
"""Captions. A reader who has missed more starts anew with the last page."""
REQUESTS = parse("60/10 seconds")
MOST_ENCODED = 30_000
"""The last page of 200 halls in three languages."""
NO_LAST_LINE = 2**62


class Hello(Struct):
    course: Count
    frame_pass: Annotated[str, Meta(max_length=100)] = field(default="", name="pass")


class Follow(Struct):
    lang: Annotated[str, Meta(max_length=40)] | None = None
    transcript: bool = True
    lecture: Count | None = None
    first: Count = 0
    after: Count = 0


class History(Struct):
    before: Count


class Page(Struct):
    first: int
    captions: list[Raw]


class Followed(Page):
    status: Status
    now: float


class Lectures(Protocol):
    """As the process that holds a reader's socket knows them."""

    def status(self, course_id: int) -> Status:
        """It may wait, so ask before anything that must happen in one step."""

    def readers_changed(self, course_id: int) -> None: ...


class OwnLectures:
    def status(self, course_id: int) -> Status:
        status = course_status(course_id)
        audience().send_status(course_id, status)  # so that a change back to the last one sent is sent too
        return status

    def readers_changed(self, course_id: int) -> None:
        streams.configure(course_id)


class ReaderEvents:
    def __init__(self, lectures: Lectures) -> None:
        self._lectures, self._audience, self._log = lectures, audience(), live_log()
        self._encoded: OrderedDict[tuple[int, int], Raw] = OrderedDict()

    def register(self) -> None:
        on_connect(READ, Hello, self.connect)
        on_disconnect(READ, self.disconnect)
        on_event(READ, "follow", Follow, self.follow)
        on_event(READ, "history", History, self.history)

    def connect(self, hello: Hello) -> None:
        course = get_course(db(), hello.course)
        visitor = course and visitor_of(course, frame_passes.code_behind(course, hello.frame_pass))
        if not (course and visitor and may_read(course, visitor)):
            raise AudimaxError(_("You need this course's code to read along."))
        self._audience.admit(socket_id(), course.id, visitor)
        self._lectures.readers_changed(course.id)

    def disconnect(self, sid: str) -> None:
        if (course_id := self._audience.leave(sid)) is not None:
            self._lectures.readers_changed(course_id)

    def follow(self, wish: Follow) -> Followed:
        """Joins the rooms and reads the log in one step, so that no caption falls in between."""
        course_id, lang = self._asking_course(), language_code(wish.lang) if wish.lang else None
        status = self._lectures.status(course_id)
        self._audience.follow(socket_id(), Reader(course_id, lang, wish.transcript or not lang))
        self._lectures.readers_changed(course_id)
        if (lecture_id := status.lecture) is None:
            return Followed(0, [], status, now())
        first, resumes = wish.first, wish.lecture == lecture_id
        entries = self._log.lines(lecture_id, lang, first, NO_LAST_LINE, wish.after) if resumes else []
        if not resumes or len(entries) > LONGEST_CATCH_UP:
            first = max(self._log.line_count(lecture_id) - PAGE_LINES, 0)
            entries = self._log.lines(lecture_id, lang, first, NO_LAST_LINE)
        return Followed(first, self._encode(lecture_id, entries), status, now())

    def history(self, wish: History) -> Page:
        lecture_id = self._lectures.status(self._asking_course()).lecture
        first, reader = max(wish.before - PAGE_LINES, 0), self._audience.reader(socket_id())
        if lecture_id is None:
            return Page(first, [])
        entries = self._log.lines(lecture_id, reader.lang if reader else None, first, wish.before)
        return Page(first, self._encode(lecture_id, entries))

    def _asking_course(self) -> int:
        if not limiter.limiter.hit(REQUESTS, READ, socket_id()):
            raise AudimaxError(_("Too many requests. Wait a few seconds."))
        return self._audience.course_of(socket_id())

    def _encode(self, lecture_id: int, entries: list[Entry]) -> list[Raw]:
        """A hall that joins asks for the same lines hundreds of times."""
        captions = []
        for entry in entries:
            if (caption := self._encoded.get((lecture_id, entry.seq))) is None:
                caption = self._encoded[lecture_id, entry.seq] = Raw(json.encode(for_readers(entry)))
            captions.append(caption)
        while len(self._encoded) > MOST_ENCODED:
            self._encoded.popitem(last=False)
        return captions
