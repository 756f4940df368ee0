"""gevent's web server, with limits, and with students' addresses kept out of every log."""

import contextlib
import http.client
import io
import socket
import ssl
import time
from collections.abc import Callable
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from gevent import get_hub, pywsgi
from gevent.lock import Semaphore
from gevent.pool import Pool

from app.core.transport.process import open_file_limit

SOCKET_KEY = "audimax.socket"
IDLE_S = 20
"""How long a connection may wait for its next request. A browser would hold six for minutes."""
PROXY_IDLE_S = 150
"""Longer than a proxy keeps its own, or a request could cross the closing."""
LARGEST_HEADERS = 32 * 1024
SPARE_FILES = 128
LONGEST_RUN_S = 0.005
"""Of requests, before captions and audio have their turn."""

_HEADERS_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
)

HandOver = Callable[[WSGIEnvironment, bytes, socket.socket], bool]


class _HeaderLines:
    """The standard library would take 6 MB of headers, and parsing those takes seconds."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self._room = file, LARGEST_HEADERS

    def readline(self, _longest: int) -> bytes:
        line = self._file.readline(self._room + 1)
        self._room -= len(line)
        if self._room < 0:
            raise http.client.HTTPException("the headers are too large")
        return line


class _Handler(pywsgi.WSGIHandler):  # type: ignore[misc]
    socket: Any

    def log_error(self, msg: str, *args: object) -> None:
        """Its messages about malformed requests name the client's address."""

    def log_request(self) -> None:
        """It would format a line only to throw it away."""

    def MessageClass(self, file: io.BufferedReader, *args: object) -> Any:
        return super().MessageClass(_HeaderLines(file), *args)

    def _handle_client_error(self, error: Exception) -> Any:
        if isinstance(error, http.client.HTTPException):  # too large or too many
            return "431", _HEADERS_TOO_LARGE
        return super()._handle_client_error(error)

    def read_requestline(self) -> str:
        self.socket.settimeout(self.server.idle_s)
        return str(super().read_requestline())

    def read_request(self, raw_requestline: str) -> bool:
        self.server.wait_for_turn()
        try:
            return bool(super().read_request(raw_requestline))
        except OSError:
            return False
        finally:
            self.socket.settimeout(None)

    def run_application(self) -> None:
        if self.environ.get("HTTP_UPGRADE", "").lower() == "websocket":
            self.close_connection = True
            head = f"{self.requestline}\r\n{''.join(self.headers.headers)}\r\n".encode("latin-1")
            if self.server.hand_over(self.environ, head, self.socket):
                # At once: the usual way of closing first reads what has come, which is not ours now.
                self.rfile.close()
                self.socket.close()
                self.socket = None
                return
            self.environ[SOCKET_KEY] = self.socket
        super().run_application()


class WebServer(pywsgi.WSGIServer):  # type: ignore[misc]
    handler_class = _Handler
    environ_class = pywsgi.SecureEnviron

    def __init__(
        self,
        listener: socket.socket | tuple[str, int],
        app: WSGIApplication,
        behind_proxy: bool,
        **tls: ssl.SSLContext,
    ) -> None:
        # Past the pool's size connections wait, so that a database or a recording can still be opened.
        super().__init__(listener, app, log=None, spawn=Pool(open_file_limit() - SPARE_FILES), **tls)
        self.idle_s = PROXY_IDLE_S if behind_proxy else IDLE_S
        self._turns, self._run_began = Semaphore(), 0.0
        self.hand_over: HandOver = lambda _environ, _head, _socket: False
        """May give a WebSocket's connection, with the request that came over it, to another process."""

    def handle(self, sock: socket.socket, address: Any) -> None:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # captions are small, and must not wait
        super().handle(sock, address)

    def wrap_socket_and_handle(self, client_socket: socket.socket, address: Any) -> None:
        client_socket.settimeout(self.idle_s)
        with contextlib.suppress(OSError):  # a failed handshake, which gevent would print with the address
            super().wrap_socket_and_handle(client_socket, address)

    def wait_for_turn(self) -> None:
        """The loop would answer every request that has come before it looked at its sockets again."""
        with self._turns:
            if time.monotonic() - self._run_began > LONGEST_RUN_S:
                with get_hub().loop.timer(0) as after_next_look:
                    get_hub().wait(after_next_look)
                self._run_began = time.monotonic()

    def take_over(self, sock: socket.socket, head: bytes) -> None:
        """The other end of `hand_over`."""
        with contextlib.suppress(OSError), sock:
            _Handler(sock, sock.getpeername(), self, io.BytesIO(head)).handle()
