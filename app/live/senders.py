"""The sockets that may send audio: lecturers' consoles and halls' own computers."""

from typing import Any

from flask_socketio import SocketIO
from msgspec import Struct

from app.campus.access import Standing, standing
from app.campus.accounts.sign_ins import user_by_sign_in
from app.core.context import service
from app.lectures.records import HALL_SENDER, Lecture

CONSOLE = "/console"
HALL = "/hall"


class Console(Struct, frozen=True):
    sid: str
    name: str
    """Chosen by the page, which keeps it when it connects again."""
    course_id: int
    user_id: int
    sign_in: int

    def standing(self) -> Standing | None:
        """It ends with the user's account, sign-in or place in the course."""
        return standing(user_by_sign_in(self.sign_in), self.course_id)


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
        self._by_socket: dict[str, Sender] = {}
        self._by_course: dict[int, tuple[Console, ...]] = {}

    def join(self, sender: Sender) -> None:
        self._by_socket[sender.sid] = sender
        if isinstance(sender, HallComputer):
            self.halls[sender.hall_id] = sender
        else:
            self.consoles[sender.sid] = sender
            self._by_course[sender.course_id] = (*self.consoles_of(sender.course_id), sender)

    def by_socket(self, sid: str) -> Sender | None:
        return self._by_socket.get(sid)

    def consoles_of(self, course_id: int) -> tuple[Console, ...]:
        return self._by_course.get(course_id, ())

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
        sender = self._by_socket.pop(sid, None)
        if isinstance(sender, HallComputer):
            del self.halls[sender.hall_id]
        elif sender:
            del self.consoles[sid]
            others = tuple(each for each in self.consoles_of(sender.course_id) if each is not sender)
            self._by_course[sender.course_id] = others

    def send(self, sender: Sender | None, event: str, payload: Any) -> None:
        if sender:
            self._server.emit(event, payload, to=sender.sid, namespace=_namespace(sender))

    def dismiss(self, sender: Sender, reason: str) -> None:
        self.send(sender, "dismissed", {"reason": reason})
        self.leave(sender.sid)
        self._server.disconnect(sender.sid, _namespace(sender))


def senders() -> Senders:
    return service(Senders)


def _namespace(sender: Sender) -> str:
    return CONSOLE if isinstance(sender, Console) else HALL
