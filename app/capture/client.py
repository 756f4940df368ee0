"""python-socketio's threaded client, made safe for its own threads."""

import selectors
import ssl
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import engineio
import socketio

T = TypeVar("T")


class SharedTls:
    """A TLS socket that one thread reads while another writes.

    OpenSSL allows one call at a time. Otherwise a read now and then takes "no data yet" for the end.
    """

    def __init__(self, sock: ssl.SSLSocket) -> None:
        self._socket, self._timeout, self._lock = sock, sock.gettimeout(), threading.Lock()
        sock.setblocking(False)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._socket, name)

    def gettimeout(self) -> float | None:
        return self._timeout

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def recv(self, size: int) -> bytes:
        return self._when_ready(lambda: self._socket.recv(size))

    def send(self, data: bytes) -> int:
        return self._when_ready(lambda: self._socket.send(data))

    def _when_ready(self, call: Callable[[], T]) -> T:
        while True:
            try:
                with self._lock:
                    return call()
            except ssl.SSLWantReadError:
                wanted = selectors.EVENT_READ
            except ssl.SSLWantWriteError:
                wanted = selectors.EVENT_WRITE
            with selectors.DefaultSelector() as selector:
                selector.register(self._socket, wanted)
                if not selector.select(self._timeout):
                    raise TimeoutError


class _Transport(engineio.Client):  # type: ignore[misc]
    def _trigger_event(self, event: str, *args: object, **options: object) -> Any:
        """The library handles each message on a new thread, so a resume could overtake its pause."""
        return super()._trigger_event(event, *args, **options | {"run_async": False})

    def start_background_task(self, *args: Any, **options: Any) -> Any:
        """The reading and the writing thread start here, once the WebSocket is open."""
        if self.ws and isinstance(self.ws.sock, ssl.SSLSocket):
            self.ws.sock = SharedTls(self.ws.sock)
        return super().start_background_task(*args, **options)


class Client(socketio.Client):  # type: ignore[misc]
    def _engineio_client_class(self) -> type[engineio.Client]:
        return _Transport

    def hang_up(self) -> None:
        """`disconnect` can wait half a minute for its own reading thread."""
        if self.eio.ws:
            self.eio.ws.abort()
