"""The app's one way to reach an engine worker."""

import logging
from collections.abc import Callable
from typing import Protocol, runtime_checkable

from msgspec import Struct

from engine.bus.messages import Command, Event, Ready

log = logging.getLogger(__name__)


class WorkerInfo(Struct, frozen=True):
    name: str
    models: tuple[str, ...]
    """The speech model, then those that translate."""
    device: str
    languages: tuple[str, ...]
    capacity: int
    streams: int
    note: str = ""

    @classmethod
    def of(cls, name: str, ready: Ready, streams: int) -> "WorkerInfo":
        models = (ready.speech_model, *sorted({model for route in ready.routes for model in route.models}))
        return cls(name, models, ready.device, ready.spoken_languages, ready.capacity, streams, ready.note)


class Bus(Protocol):
    def start(self, on_event: Callable[[Event], None]) -> None:
        """Begin delivering events, one at a time and in order."""

    def send(self, command: Command) -> None:
        """Never blocks. Commands sent while there is no worker are dropped."""

    def stop(self) -> None: ...


@runtime_checkable
class SharedBus(Protocol):
    """A bus with any number of workers. Its `Ready` is their sum."""

    def workers(self) -> list[WorkerInfo]: ...

    def worker_of(self, stream: str) -> tuple[str, Ready] | None:
        """The name and the announcement of the worker that has this stream."""


def deliver(on_event: Callable[[Event], None], event: Event) -> None:
    """One event that cannot be handled does not stop those after it."""
    try:
        on_event(event)
    except Exception:
        log.exception("Handling %s failed", type(event).__name__)
