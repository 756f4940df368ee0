"""The child process of the embedded bus: commands on standard input, events on standard output."""

import logging
import os
import queue
import signal
import sys
import threading

from engine.bus.framing import COMMANDS, read_messages, write_message
from engine.bus.messages import Command, Event, Unavailable
from engine.errors import AudimaxError
from engine.settings import EngineSettings
from engine.worker import Worker


def main() -> None:
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the events
    logging.basicConfig(format="%(asctime)s %(levelname)s engine: %(message)s")
    logging.getLogger("engine").setLevel(logging.INFO)
    # systemd sends SIGTERM to a service's every process. This one's parent still needs it, and ends it.
    signal.signal(signal.SIGTERM, lambda *_signal: None)
    writing = threading.Lock()
    inbox: queue.Queue[Command | None] = queue.Queue()

    def emit(event: Event) -> None:
        with writing:
            try:
                write_message(events, event)
            except BrokenPipeError:
                os._exit(0)

    def listen() -> None:
        for command in read_messages(os.fdopen(os.dup(0), "rb"), COMMANDS):
            inbox.put(command)
        os._exit(0)  # the server is gone; end even in the middle of a download

    threading.Thread(target=listen, daemon=True).start()
    try:
        worker = Worker(EngineSettings(), emit)
    except AudimaxError as error:
        emit(Unavailable(str(error)))
        sys.exit(1)
    worker.run(inbox)


if __name__ == "__main__":
    main()
