"""Every reach into the internals of python-socketio and python-engineio.

tests/scale/test_internals.py fails if a new version of either no longer comes this way.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import socketio

from app.core.security import address_key
from app.core.transport.http import SOCKET_KEY
from app.core.transport.process import open_file_limit
from app.core.transport.websocket import WebSocket, frame

LARGEST_MESSAGE = 1024 * 1024
LARGEST_VISITOR_MESSAGE = 16 * 1024
"""Until a client has been admitted as a sender of audio. So is the next limit."""
MOST_VISITOR_MESSAGES, IN_SECONDS = 200, 10
MOST_UNPOLLED = 200
"""Messages that may wait for a client which has fallen back to long polling."""
MOST_SOCKETS = 20_000


def most_sockets() -> int:
    """In one process. Some open files stay free for pages."""
    return min(MOST_SOCKETS, open_file_limit() * 3 // 4)


def most_sockets_of_one_address() -> int:
    return most_sockets() // 2


class Rooms(socketio.Manager):  # type: ignore[misc]
    """The library looks through every room for each client that leaves, and each client is a room."""

    def __init__(self) -> None:
        super().__init__()
        self._entered: defaultdict[str, set[str | None]] = defaultdict(set)

    def basic_enter_room(self, sid: str, namespace: str, room: str | None, eio_sid: Any = None) -> None:
        super().basic_enter_room(sid, namespace, room, eio_sid)
        self._entered[sid].add(room)

    def basic_leave_room(self, sid: str, namespace: str, room: str | None) -> None:
        super().basic_leave_room(sid, namespace, room)
        self._entered.get(sid, set()).discard(room)

    def basic_disconnect(self, sid: str, namespace: str, **_options: object) -> None:
        for room in self._entered.pop(sid, ()):
            self.basic_leave_room(sid, namespace, room)
        for pending in (self.pending_connect, self.pending_disconnect):
            if sid in pending.get(namespace, ()):
                pending[namespace].remove(sid)
        self.callbacks.pop(sid, None)


@dataclass(slots=True)
class _Client:
    address: str
    session: Any
    """Engine.IO's own object."""
    websocket: WebSocket | None = None
    sends_audio: bool = False
    messages: int = 0
    counted_since: float = 0


class Clients:
    """Stands between Socket.IO and Engine.IO, to set limits and to shorten a caption's way.

    Engine.IO would hand each message to each client's queue, for a greenlet that builds the same
    frame once more. Here the frame is built once, and written from the greenlet that emits it.
    """

    def __init__(self, server: socketio.Server) -> None:
        self._server, eio = server, server.eio
        self._clients: dict[str, _Client] = {}
        self._by_address: Counter[str] = Counter()
        self._packet, self._frame = None, b""
        self._handlers, self._enqueue = dict(eio.handlers), eio.send_packet
        eio.on("connect", self._connect)
        eio.on("message", self._receive)
        eio.on("disconnect", self._disconnect)
        eio.send_packet = server._send_eio_packet = self._send
        eio._async = eio._async | {"websocket": self._upgrade}

    def expect_audio(self, sid: str, namespace: str) -> None:
        if client := self._clients.get(self._server.manager.eio_sid_from_sid(sid, namespace)):
            client.sends_audio = True
            if client.websocket:
                client.websocket.allow(LARGEST_MESSAGE)

    def _connect(self, eio_sid: str, environ: WSGIEnvironment) -> str | None:
        address = address_key(environ.get("REMOTE_ADDR", ""))
        if len(self._clients) >= most_sockets():
            return f"This server holds {most_sockets()} connections, and takes no more."
        if self._by_address[address] >= most_sockets_of_one_address():
            return f"One address may hold {most_sockets_of_one_address()} connections, and no more."
        self._clients[eio_sid] = _Client(address, self._server.eio.sockets[eio_sid])
        self._by_address[address] += 1
        self._handlers["connect"](eio_sid, environ)
        return None

    def _disconnect(self, eio_sid: str, reason: str) -> None:
        address = self._clients.pop(eio_sid).address
        self._by_address[address] -= 1
        if not self._by_address[address]:
            del self._by_address[address]
        self._handlers["disconnect"](eio_sid, reason)

    def _receive(self, eio_sid: str, data: str | bytes) -> None:
        if not (client := self._clients.get(eio_sid)):
            return
        if not client.sends_audio and _is_too_much(client, data):
            client.session.close(wait=False)
            return
        try:
            self._handlers["message"](eio_sid, data)
        except (ValueError, TypeError, LookupError, RecursionError):  # the library would only log them
            self._server.eio.send(eio_sid, '4{"message":"Malformed message: not a Socket.IO packet."}')

    def _send(self, eio_sid: str, packet: Any) -> None:
        if not (client := self._clients.get(eio_sid)):
            return
        session = client.session
        waiting = session.queue.qsize()
        if client.websocket and session.upgraded and not waiting:
            if packet is not self._packet:
                self._packet, self._frame = packet, frame(packet.encode())
            client.websocket.write(self._frame)
        elif waiting < MOST_UNPOLLED or client.sends_audio:
            self._enqueue(eio_sid, packet)
        elif waiting == MOST_UNPOLLED:
            # Later, since its leaving changes what the caller may be going through.
            session.queue.put(packet)
            self._server.start_background_task(session.close, wait=False)

    def _upgrade(self, converse: Any, _eio: object) -> Callable[..., Iterable[bytes]]:
        session = converse.__self__

        def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            client, key = self._clients[session.sid], environ.get("HTTP_SEC_WEBSOCKET_KEY", "")
            largest = LARGEST_MESSAGE if client.sends_audio else LARGEST_VISITOR_MESSAGE
            websocket = client.websocket = WebSocket(environ[SOCKET_KEY], key, largest)
            try:
                converse(websocket)
            except (ValueError, TypeError, RecursionError):  # not an Engine.IO packet
                session.close(wait=False, abort=True)
            finally:
                client.websocket = None
                websocket.close()
            return []

        return application


def _is_too_much(client: _Client, data: str | bytes) -> bool:
    now = time.monotonic()
    if now - client.counted_since > IN_SECONDS:
        client.messages, client.counted_since = 0, now
    client.messages += 1
    return client.messages > MOST_VISITOR_MESSAGES or len(data or "") > LARGEST_VISITOR_MESSAGE
