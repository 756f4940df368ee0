"""The app's one way to reach an engine worker."""

from collections.abc import Callable
from typing import Protocol

from engine.bus.messages import Command, Event


class Bus(Protocol):
    def start(self, on_event: Callable[[Event], None]) -> None:
        """Begin delivering events, one at a time and in order."""

    def send(self, command: Command) -> None:
        """Never blocks. Commands sent while there is no worker are dropped."""

    def stop(self) -> None: ...
