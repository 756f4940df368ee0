"""How a layer tells those above it, and a feature another, that something has happened."""

import functools
import logging
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from msgspec import Struct

from app.core.context import service
from app.core.deferred_writes import writes

log = logging.getLogger(__name__)


class Event(Struct, frozen=True):
    must_arrive: ClassVar[bool] = False
    """A listener that meets a full disk is called again later, and any other failure is the publisher's."""


E = TypeVar("E", bound=Event)


class Listeners(dict[type[Event], list[Callable[[Any], object]]]):
    pass


def listen(kind: type[E], listener: Callable[[E], object]) -> None:
    """Listeners are called in the order in which they were added. None may wait."""
    service(Listeners).setdefault(kind, []).append(listener)


def publish(event: Event) -> None:
    """Every listener is called, whatever becomes of the others."""
    failure = None
    for listener in service(Listeners).get(type(event), ()):
        call = functools.partial(listener, event)
        try:
            if not writes().attempt(call) and event.must_arrive:
                writes().postpone(object(), call)
        except Exception as error:
            log.exception("A listener of %s failed", type(event).__name__)
            failure = error
    if failure and event.must_arrive:
        raise failure
