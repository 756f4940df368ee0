"""The real server, with whoever holds its standard input and output in the engine's place."""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import sys

import gevent
from gevent.fileobject import FileObjectPosix
from gevent.queue import Queue

from app.server import serve
from app.settings import load_settings
from engine.bus.framing import EVENTS, read_messages, write_message


class PipedBus:
    def __init__(self):
        self._outbox = Queue()
        self.send = self._outbox.put

    def start(self, on_event):
        gevent.spawn(self._read, on_event)
        gevent.spawn(self._write)

    def _read(self, on_event):
        for event in read_messages(FileObjectPosix(0, "rb"), EVENTS):
            on_event(event)

    def _write(self):
        pipe = FileObjectPosix(1, "wb")
        for command in self._outbox:
            write_message(pipe, command)

    def stop(self):
        pass


if __name__ == "__main__":
    options = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
    serve(load_settings(data=options["--data"], port=options["--port"]), demo=False, bus=PipedBus())
