"""The loop of a process that hears halls: commands in, and a turn after each handful."""

import queue
import threading
from collections.abc import Callable
from typing import Literal

from engine.bus.messages import COMMANDS, Command
from engine.processes import Parent

Inbox = queue.Queue[Command | Literal["wake"] | None]
"""None ends the loop."""

LONGEST_WAIT_S = 0.1


def inbox_from(parent: Parent) -> Inbox:
    inbox = Inbox()

    def listen() -> None:
        for command in parent.messages(COMMANDS):
            inbox.put(command)

    threading.Thread(target=listen, daemon=True).start()
    return inbox


def serve(
    inbox: Inbox, handle: Callable[[Command], None], turn: Callable[[Callable[[], None]], None]
) -> None:
    """`turn` gets a function with which any thread can ask for the next turn."""
    while True:
        try:
            commands = [inbox.get(timeout=LONGEST_WAIT_S)]
        except queue.Empty:
            commands = []
        for command in commands + [inbox.get() for _ in range(inbox.qsize())]:
            if command is None:
                return
            if not isinstance(command, str):
                handle(command)
        turn(lambda: inbox.put("wake"))
