"""The real server, with whoever holds its standard input and output in the engine's place."""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import sys
from collections.abc import Callable

import gevent
from gevent.fileobject import FileObjectPosix

from app.core.settings import Settings, load_settings
from app.server import serve
from engine.bus.messages import EVENTS, Command, Event, Unavailable
from engine.processes import Outbox, read_messages


class PipedBus:
    def __init__(self) -> None:
        self._outbox = Outbox(FileObjectPosix(1, "wb"))

    def start(self, on_event: Callable[[Event], None]) -> None:
        gevent.spawn(self._read, on_event)

    def send(self, command: Command) -> None:
        self._outbox.put(command)

    def stop(self) -> None:
        self._outbox.close()

    def _read(self, on_event: Callable[[Event], None]) -> None:
        for event in read_messages(FileObjectPosix(0, "rb"), EVENTS):
            on_event(event)
        on_event(Unavailable("Whoever started this server is gone.", fatal=True))


def settings_from(arguments: list[str]) -> Settings:
    """Any of them, as `--name value`."""
    names = (name.removeprefix("--") for name in arguments[::2])
    return load_settings(**dict(zip(names, arguments[1::2], strict=True)))


if __name__ == "__main__":
    serve(settings_from(sys.argv[1:]), demo=False, bus=PipedBus())
