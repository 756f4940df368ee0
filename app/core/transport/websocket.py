"""A WebSocket that never makes its writer wait, so that one greenlet can write to thousands in a row."""

import contextlib
import socket
import ssl
from collections import deque

import gevent
from gevent.socket import wait_read, wait_write
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import SERVER, Protocol, State
from websockets.utils import accept_key

LARGEST_BACKLOG = 64 * 1024
"""Bytes that may wait behind the message being written. A client with more has stopped reading."""
KERNEL_BUFFER = 32 * 1024
"""Left alone, Linux would hold up to 4 MB for such a client."""
READ_SIZE = 16 * 1024
"""A whole TLS record, so that nothing stays behind where `wait_read` cannot see it."""
LINGER_S = 2

_NOT_NOW = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


def frame(message: str | bytes) -> bytes:
    """The same for every client, since nothing is compressed."""
    if isinstance(message, str):
        return Frame(Opcode.TEXT, message.encode()).serialize(mask=False)
    return Frame(Opcode.BINARY, message).serialize(mask=False)


class WebSocket:
    def __init__(self, sock: socket.socket, key: str, largest_message: int) -> None:
        """Answers the handshake that brought `key`."""
        self._socket = sock
        self._protocol = Protocol(SERVER, max_size=largest_message)
        self._received: list[str | bytes] = []
        self._fragments, self._is_text = bytearray(), False
        self._unwritten: deque[bytes] | None = None
        self._backlog = 0
        self._writer: gevent.Greenlet | None = None
        self._closed = False
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, KERNEL_BUFFER)
        self.write(
            b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Accept: %s\r\n\r\n" % accept_key(key).encode()
        )

    def allow(self, largest_message: int) -> None:
        self._protocol.max_message_size = largest_message

    def wait(self) -> str | bytes | None:
        """The next message, or None once the connection is over."""
        while not self._received and not self._closed:
            self._read()
        return None if self._closed else self._received.pop(0)

    def send(self, message: str | bytes) -> None:
        self.write(frame(message))

    def write(self, data: bytes) -> None:
        if self._closed:
            return
        if self._unwritten is None:
            if (written := self._offer(data)) < len(data):
                self._unwritten = deque([data[written:]])
                self._writer = gevent.spawn(self._write_the_rest, self._unwritten)
        elif self._backlog > LARGEST_BACKLOG:
            self.drop()
        else:
            self._unwritten.append(data)
            self._backlog += len(data)

    def close(self) -> None:
        self._say_goodbye(CloseCode.NORMAL_CLOSURE)
        self.drop()

    def drop(self) -> None:
        """Wakes whoever waits for the socket."""
        self._closed = True
        if self._writer:
            self._writer.kill(block=False)
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _read(self) -> None:
        if self._protocol.state is not State.OPEN:
            self._linger()
            return
        wait_read(self._socket.fileno())  # also when data is there: a flood must not starve the others
        try:
            data = self._socket.recv(READ_SIZE)
        except _NOT_NOW:
            return
        except OSError:
            data = b""
        if not data:
            self.drop()
            return
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if isinstance(event, Frame) and event.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                self._assemble(event)
        self._write_replies()

    def _assemble(self, part: Frame) -> None:
        if part.opcode is not Opcode.CONT:
            self._is_text = part.opcode is Opcode.TEXT
        self._fragments += part.data
        if part.fin:
            message, self._fragments = self._fragments, bytearray()
            try:
                self._received.append(message.decode() if self._is_text else bytes(message))
            except UnicodeDecodeError:
                self._say_goodbye(CloseCode.INVALID_DATA)

    def _say_goodbye(self, code: CloseCode) -> None:
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(code)
            self._write_replies()

    def _write_replies(self) -> None:
        if replies := b"".join(self._protocol.data_to_send()):
            self.write(replies)

    def _linger(self) -> None:
        """Closing with unread data would reset the connection before the client has read the cause."""
        self._closed = True
        with contextlib.suppress(OSError), gevent.Timeout(LINGER_S, False):
            self._socket.shutdown(socket.SHUT_WR)
            while wait_read(self._socket.fileno()) or self._socket.recv(READ_SIZE):
                pass
        self.drop()

    def _offer(self, data: bytes) -> int:
        try:
            return self._socket.send(data)
        except _NOT_NOW:
            return 0
        except OSError:
            self.drop()
            return len(data)

    def _write_the_rest(self, unwritten: deque[bytes]) -> None:
        with contextlib.suppress(OSError):
            while unwritten and not self._closed:
                data = unwritten[0]
                if (written := self._offer(data)) < len(data):
                    unwritten[0] = data[written:]
                    wait_write(self._socket.fileno())
                else:
                    unwritten.popleft()
                    self._backlog -= len(unwritten[0]) if unwritten else 0
        self._unwritten = None
