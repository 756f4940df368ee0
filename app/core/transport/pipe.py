"""Writing to another process without waiting for it."""

import contextlib
from typing import IO

import gevent
from gevent.queue import Queue

from engine.bus.framing import write_message
from engine.bus.messages import Message


class Outbox:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._messages = Queue()
        gevent.spawn(self._write, pipe)

    def put(self, message: Message) -> None:
        self._messages.put(message)

    def close(self) -> None:
        self._messages.put(StopIteration)

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(BrokenPipeError), pipe:
            for message in self._messages:
                write_message(pipe, message)
