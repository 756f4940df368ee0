"""Who is reading which course in which language. Held in memory, by socket, and nowhere else."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from flask_socketio import SocketIO
from msgspec import Struct

from app.campus.access import Visitor, may_read
from app.campus.courses import get_course
from app.core.context import db, let_captions_pass, now, service
from app.core.scheduler import scheduler
from app.core.sockets import READ
from app.lectures.display import for_readers
from app.lectures.log import Entry

if TYPE_CHECKING:
    from app.live.status import Status

DISCONNECTED_AT_ONCE = 100


class Reader(Struct, frozen=True):
    course_id: int
    lang: str | None = None
    transcript: bool = False
    """Without it, a reader gets spoken lines only once they are final."""


class OtherProcess(Protocol):
    """One that holds readers too. What the message queue must not drop is told to it directly."""

    languages: dict[int, Counter[str | None]]
    """For each course that it has admitted somebody to."""

    def send_status(self, course_id: int, status: Status) -> None: ...

    def check_readers(self) -> None: ...


class Audience:
    def __init__(self, socketio: SocketIO) -> None:
        self.others: Sequence[OtherProcess] = ()
        self._server = socketio.server
        self._readers: dict[str, Reader] = {}
        self._languages: defaultdict[int, Counter[str | None]] = defaultdict(Counter)
        self._courses: dict[str, int] = {}
        self._admitted: dict[int, dict[str, Visitor]] = {}
        self._statuses: dict[int, Status] = {}

    def admit(self, sid: str, course_id: int, visitor: Visitor) -> None:
        self._courses[sid] = course_id
        self._admitted.setdefault(course_id, {})[sid] = visitor
        self._server.enter_room(sid, f"{course_id}", READ)

    def course_of(self, sid: str) -> int:
        return self._courses[sid]

    def reader(self, sid: str) -> Reader | None:
        return self._readers.get(sid)

    def follow(self, sid: str, reader: Reader) -> None:
        if sid not in self._courses:  # dismissed while it waited for the status
            return
        self._unfollow(sid)
        self._readers[sid] = reader
        self._languages[reader.course_id][reader.lang] += 1
        for room in _rooms(reader):
            self._server.enter_room(sid, room, READ)

    def leave(self, sid: str) -> int | None:
        """Returns the course that the reader was admitted to."""
        self._unfollow(sid)
        if (course_id := self._courses.pop(sid, None)) is not None:
            del self._admitted[course_id][sid]
            if not self._admitted[course_id]:
                del self._admitted[course_id]
        return course_id

    def check_readers(self) -> None:
        """Cut off those who may no longer read. A page that has the right in another way connects again."""
        for process in self.others:
            process.check_readers()
        sids = []
        for course_id, admitted in self._admitted.items():
            course = get_course(db(), course_id)
            if refused := {
                each for each in set(admitted.values()) if not (course and may_read(course, each))
            }:
                sids += [sid for sid, visitor in admitted.items() if visitor in refused]
        self._disconnect(sids)

    def course_ids(self) -> set[int]:
        return set(self._admitted).union(*(process.languages for process in self.others))

    def languages(self, course_id: int) -> Counter[str | None]:
        """Readers by the translation that they chose; None counts those with none."""
        counts = +self._languages[course_id]
        for process in self.others:
            counts.update(process.languages.get(course_id))
        return counts

    def send_caption(self, course_id: int, entry: Entry, delay: float | None) -> None:
        caption, status = entry.caption, self._statuses.get(course_id)
        rooms = [f"{course_id}:{caption.lang}"]
        if not caption.source:
            rooms += [f"{course_id}/transcript", *([f"{course_id}/final"] if caption.final else [])]
        # In the message queue, a lecture's last captions can be overtaken by the next one's status.
        payload = for_readers(entry, delay) | {"lecture": status.lecture if status else None}
        if delay:
            payload["sent"] = round(now(), 2)
        self._server.emit("caption", payload, to=rooms, namespace=READ)

    def send_status(self, course_id: int, status: Status) -> None:
        """Only if it has changed."""
        if status != self._statuses.get(course_id):
            self._statuses[course_id] = status
            for process in self.others:
                process.send_status(course_id, status)
            self._server.emit("status", status, to=f"{course_id}", namespace=READ, ignore_queue=True)

    def send(self, course_id: int, event: str, payload: Any) -> None:
        self._server.emit(event, payload, to=f"{course_id}", namespace=READ)

    def _disconnect(self, sids: list[str]) -> None:
        """A whole hall takes a tenth of a second, so it goes in steps."""
        for sid in sids[:DISCONNECTED_AT_ONCE]:
            self._server.disconnect(sid, READ, ignore_queue=True)

        def go_on() -> None:
            let_captions_pass()
            self._disconnect(sids[DISCONNECTED_AT_ONCE:])

        if len(sids) > DISCONNECTED_AT_ONCE:
            scheduler().soon(go_on)

    def _unfollow(self, sid: str) -> None:
        if reader := self._readers.pop(sid, None):
            self._languages[reader.course_id][reader.lang] -= 1
            for room in _rooms(reader):
                self._server.leave_room(sid, room, READ)


def audience() -> Audience:
    return service(Audience)


def _rooms(reader: Reader) -> list[str]:
    spoken = f"{reader.course_id}/{'transcript' if reader.transcript else 'final'}"
    return [spoken, f"{reader.course_id}:{reader.lang}"] if reader.lang else [spoken]
