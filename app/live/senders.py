"""The sockets that may send audio: lecturers' consoles and halls' own computers."""

from collections.abc import Iterator
from typing import Any

from flask_socketio import SocketIO
from msgspec import Struct

from app.live.lectures import HALL_SENDER, Lecture

CONSOLE = "/console"
HALL = "/hall"


class Console(Struct, frozen=True):
    sid: str
    name: str
    """Chosen by the page, which keeps it when it connects again."""
    course_id: int
    user_id: int
    session_token: str


class HallComputer(Struct, frozen=True):
    sid: str
    name: str
    hall_id: int
    key_hash: str


Sender = Console | HallComputer


class Senders:
    def __init__(self, socketio: SocketIO) -> None:
        self._server = socketio.server
        self.consoles: dict[str, Console] = {}
        """By socket."""
        self.halls: dict[int, HallComputer] = {}

    def by_socket(self, sid: str) -> Sender | None:
        return self.consoles.get(sid) or next((hall for hall in self.halls.values() if hall.sid == sid), None)

    def consoles_of(self, course_id: int) -> Iterator[Console]:
        return (console for console in list(self.consoles.values()) if console.course_id == course_id)

    def of(self, lecture: Lecture) -> Sender | None:
        """The one whose audio counts, if it is connected."""
        if lecture.sender == HALL_SENDER:
            return self.halls.get(lecture.hall_id or 0)
        own = (
            c
            for c in self.consoles_of(lecture.course_id)
            if (c.name, c.user_id) == (lecture.sender, lecture.user_id)
        )
        return next(own, None)

    def leave(self, sid: str) -> None:
        sender = self.by_socket(sid)
        if isinstance(sender, HallComputer):
            del self.halls[sender.hall_id]
        self.consoles.pop(sid, None)

    def send(self, sender: Sender | None, event: str, payload: Any) -> None:
        if sender:
            self._server.emit(event, payload, to=sender.sid, namespace=_namespace(sender))

    def dismiss(self, sender: Sender, reason: str) -> None:
        self.send(sender, "dismissed", {"reason": reason})
        self.leave(sender.sid)
        self._server.disconnect(sender.sid, _namespace(sender))


def _namespace(sender: Sender) -> str:
    return CONSOLE if isinstance(sender, Console) else HALL
