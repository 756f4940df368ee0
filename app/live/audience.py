"""Who is reading which course in which language. Held in memory, by socket, and nowhere else."""

from collections import Counter, defaultdict
from typing import Any

from flask_socketio import SocketIO
from msgspec import Struct

from app.live.display import for_readers
from app.live.log import Entry

READ = "/read"


class Reader(Struct, frozen=True):
    course_id: int
    lang: str | None = None
    transcript: bool = False
    """Without it, a reader gets spoken lines only once they are final."""


class Audience:
    def __init__(self, socketio: SocketIO) -> None:
        self._server = socketio.server
        self._readers: dict[str, Reader] = {}
        self._languages: defaultdict[int, Counter[str | None]] = defaultdict(Counter)
        self._admitted: dict[str, int] = {}
        self._statuses: dict[int, object] = {}

    def admit(self, sid: str, course_id: int) -> None:
        self._admitted[sid] = course_id
        self._server.enter_room(sid, f"{course_id}", READ)

    def course_of(self, sid: str) -> int:
        return self._admitted[sid]

    def reader(self, sid: str) -> Reader | None:
        return self._readers.get(sid)

    def follow(self, sid: str, reader: Reader) -> None:
        self._unfollow(sid)
        self._readers[sid] = reader
        self._languages[reader.course_id][reader.lang] += 1
        for room in _rooms(reader):
            self._server.enter_room(sid, room, READ)

    def leave(self, sid: str) -> int | None:
        """Returns the course that the reader was admitted to."""
        self._unfollow(sid)
        return self._admitted.pop(sid, None)

    def dismiss(self, course_id: int) -> None:
        """Pages connect again by themselves, and those with the right to are let back in."""
        for sid in [sid for sid, admitted in self._admitted.items() if admitted == course_id]:
            self._server.disconnect(sid, READ)

    def course_ids(self) -> set[int]:
        return set(self._admitted.values())

    def languages(self, course_id: int) -> Counter[str | None]:
        """Readers by the translation that they chose; None counts those with none."""
        return +self._languages[course_id]

    def send_caption(self, course_id: int, entry: Entry, delay: float | None) -> None:
        caption = entry.caption
        rooms = [f"{course_id}:{caption.lang}"]
        if not caption.source:
            rooms += [f"{course_id}/transcript", *([f"{course_id}/final"] if caption.final else [])]
        self._server.emit("caption", for_readers(entry, delay), to=rooms, namespace=READ)

    def send_status(self, course_id: int, status: object) -> None:
        """Only if it has changed."""
        if status != self._statuses.get(course_id):
            self._statuses[course_id] = status
            self.send(course_id, "status", status)

    def send(self, course_id: int, event: str, payload: Any) -> None:
        self._server.emit(event, payload, to=f"{course_id}", namespace=READ)

    def _unfollow(self, sid: str) -> None:
        if reader := self._readers.pop(sid, None):
            self._languages[reader.course_id][reader.lang] -= 1
            for room in _rooms(reader):
                self._server.leave_room(sid, room, READ)


def _rooms(reader: Reader) -> list[str]:
    spoken = f"{reader.course_id}/{'transcript' if reader.transcript else 'final'}"
    return [spoken, f"{reader.course_id}:{reader.lang}"] if reader.lang else [spoken]
