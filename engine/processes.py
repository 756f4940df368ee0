"""The one way to start a child process, talk to it and end it.

Messages are four bytes of length and then MessagePack, on a socket of their own, so nothing that a child
prints can land among them. Written with threads and `subprocess`, which gevent's patching makes cooperative.
"""

import contextlib
import ctypes
import importlib
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from time import sleep  # the real one, also once the child has patched the module
from typing import IO, Generic, Self, TypeVar

from msgspec import msgpack

T = TypeVar("T")

PR_SET_PDEATHSIG = 1


def framed(message: object) -> bytes:
    body = msgpack.encode(message)
    return len(body).to_bytes(4) + body


def read_messages(pipe: IO[bytes], decoder: msgpack.Decoder[T]) -> Iterator[T]:
    """Ends with the pipe, also when the other side died in mid-message."""
    with contextlib.suppress(ConnectionError):
        while len(header := pipe.read(4)) == 4:
            size = int.from_bytes(header)
            if len(body := pipe.read(size)) < size:
                return
            yield decoder.decode(body)


class Outbox:
    """Writes to another process without waiting for it."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._frames: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._write, args=(pipe,), daemon=True).start()

    def put(self, message: object) -> None:
        self._frames.put(framed(message))

    def close(self) -> None:
        self._frames.put(b"")

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(ConnectionError), pipe:
            while frame := self._frames.get():
                pipe.write(frame)
                pipe.flush()


class Child(Generic[T]):
    """Runs `main(parent, *arguments)` of a module, until `end` or the end of the thread that started it.

    What it prints goes to standard error, or with `quiet` nowhere.
    """

    def __init__(
        self,
        module: str,
        decoder: msgpack.Decoder[T],
        *arguments: object,
        nice: int = 0,
        environment: Mapping[str, str] = {},
        descriptors: Sequence[int] = (),
        quiet: bool = False,
    ) -> None:
        # Linux shares the cores among sessions first, so in a session of its own `nice` would do nothing.
        self._has_session = not nice
        near, far = socket.socketpair()
        with near, far:
            words = map(str, (module, os.getpid(), far.fileno(), nice, *arguments))
            # -P: a folder called `engine` in the working directory must not stand in for ours.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL if quiet else 2,
                stderr=subprocess.DEVNULL if quiet else None,
                pass_fds=[far.fileno(), *descriptors],
                env={**os.environ, **environment},
                start_new_session=self._has_session,
            )
            self.pid, self._outbox = self._process.pid, Outbox(near.makefile("wb"))
            self._inbox: queue.SimpleQueue[T | None] = queue.SimpleQueue()
            threading.Thread(target=self._read, args=(near.makefile("rb"), decoder), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.end()

    def send(self, message: object) -> None:
        """Never waits."""
        self._outbox.put(message)

    def receive(self, timeout: float | None = None) -> T | None:
        """None once the child has ended."""
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            raise TimeoutError from None

    def send_signal(self, number: int) -> None:
        self._process.send_signal(number)

    def end(self) -> int | None:
        """Kills it, since a child holds nothing that needs saving. Returns its status."""
        if self._has_session:  # with its own children
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        self._outbox.close()
        with contextlib.suppress(subprocess.TimeoutExpired):  # stuck in a driver, it may never end
            self._process.wait(1)
        return self._process.returncode

    def _read(self, pipe: IO[bytes], decoder: msgpack.Decoder[T]) -> None:
        try:
            with pipe:
                for message in read_messages(pipe, decoder):
                    self._inbox.put(message)
        finally:
            self._inbox.put(None)


class Parent:
    """As its child sees it."""

    def __init__(self, descriptor: int) -> None:
        self._socket, self._sending = socket.socket(fileno=descriptor), threading.Lock()
        self._socket.setblocking(True)  # a parent on gevent has made it otherwise
        self._incoming = self._socket.makefile("rb")

    def send(self, message: object) -> None:
        with self._sending, contextlib.suppress(ConnectionError):
            self._socket.sendall(framed(message))

    def messages(self, decoder: msgpack.Decoder[T]) -> Iterator[T]:
        return read_messages(self._incoming, decoder)


def _run_child(module: str, parent_pid: str, descriptor: str, nice: str, *arguments: str) -> None:
    # Ctrl-C and systemd signal every process. The parent may still need this one, and will end it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_signal: None)
    if sys.platform == "linux":  # this also ends a child that is stopped, or caught in a C library
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        threading.Thread(target=_end_with, args=(int(parent_pid),), daemon=True).start()
    if os.getppid() == int(parent_pid):
        os.nice(int(nice))
        main = importlib.import_module(module).main  # first, since it may patch `socket` for gevent
        main(Parent(int(descriptor)), *arguments)
    os._exit(0)


def _end_with(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    _run_child(*sys.argv[1:])
