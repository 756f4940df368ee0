"""The students' socket. docs/live-protocol.md describes it."""

from typing import Annotated, Any

from limits import parse
from msgspec import Meta, Struct

from app.context import db, now
from app.i18n import _
from app.live.audience import READ, Reader
from app.live.display import for_readers
from app.live.service import live
from app.live.status import course_status
from app.security import limiter
from app.sockets import Count, on_connect, on_disconnect, on_event, socket_id
from app.timetable.access import may_read
from app.timetable.courses import get_course
from engine.errors import AudimaxError
from engine.languages import language_code

PAGE_LINES = 50
LONGEST_CATCH_UP = 1000
"""Captions. A reader who has missed more starts anew with the last page."""
REQUESTS = parse("60/10 seconds")


class Hello(Struct):
    course: Count


class Follow(Struct):
    lang: Annotated[str, Meta(max_length=40)] | None = None
    transcript: bool = True
    lecture: Count | None = None
    first: Count = 0
    after: Count = 0


class History(Struct):
    before: Count


def register() -> None:
    on_connect(READ, Hello, connect)
    on_disconnect(READ, disconnect)
    on_event(READ, "follow", Follow, follow)
    on_event(READ, "history", History, history)


def connect(hello: Hello) -> None:
    course = get_course(db(), hello.course)
    if course is None or not may_read(course):
        raise AudimaxError(_("You need this course's code to read along."))
    live().audience.admit(socket_id(), course.id)


def disconnect(sid: str) -> None:
    if (course_id := live().audience.leave(sid)) is not None:
        live().configure(course_id)


def follow(wish: Follow) -> dict[str, Any]:
    """Joins the rooms and reads the log in one step, so that no caption falls in between."""
    course_id, lang = _asking_course(), language_code(wish.lang) if wish.lang else None
    live().audience.follow(socket_id(), Reader(course_id, lang, wish.transcript or not lang))
    live().configure(course_id)
    status = course_status(live(), course_id)
    live().audience.send_status(course_id, status)  # so that a change back to the last one sent is sent too
    answer = {"status": status, "now": now(), "first": 0, "captions": []}
    if session := live().latest(course_id):
        lecture_id = session.lecture.id
        end = next((line.id + 1 for line in live().log.last_spoken(lecture_id, 1)), 0)
        # A translation's caption never comes before its source line's, so `end` bounds both.
        first, resumes = wish.first, wish.lecture == lecture_id
        entries = live().log.lines(lecture_id, lang, first, end, wish.after) if resumes else []
        if not resumes or len(entries) > LONGEST_CATCH_UP:
            first = max(end - PAGE_LINES, 0)
            entries = live().log.lines(lecture_id, lang, first, end)
        answer |= {"first": first, "captions": [for_readers(entry) for entry in entries]}
    return answer


def history(wish: History) -> dict[str, Any]:
    session, reader = live().latest(_asking_course()), live().audience.reader(socket_id())
    first = max(wish.before - PAGE_LINES, 0)
    entries = (
        live().log.lines(session.lecture.id, reader.lang if reader else None, first, wish.before)
        if session
        else []
    )
    return {"first": first, "captions": [for_readers(entry) for entry in entries]}


def _asking_course() -> int:
    if not limiter.limiter.hit(REQUESTS, READ, socket_id()):
        raise AudimaxError(_("Too many requests. Wait a few seconds."))
    return live().audience.course_of(socket_id())
