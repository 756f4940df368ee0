"""The child process of the embedded bus: commands in, events out."""

import logging
import queue
import threading

from engine.bus.messages import COMMANDS, Command, Unavailable
from engine.errors import AudimaxError
from engine.processes import Parent
from engine.settings import EngineSettings
from engine.worker import Worker


def main(parent: Parent) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s engine: %(message)s")
    logging.getLogger("engine").setLevel(logging.INFO)
    inbox: queue.Queue[Command | None] = queue.Queue()

    def listen() -> None:
        for command in parent.messages(COMMANDS):
            inbox.put(command)

    threading.Thread(target=listen, daemon=True).start()
    try:
        worker = Worker(EngineSettings(), parent.send)
    except AudimaxError as error:
        parent.send(Unavailable(str(error)))
    else:
        worker.run(inbox)
