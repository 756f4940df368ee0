"""What every feature shares, for code that runs in a request, a socket event or `register`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import gevent
from flask import current_app

if TYPE_CHECKING:  # they take a second to import, which commands and reading processes can do without
    from flask_socketio import SocketIO
    from sqlite_utils import Database

    from app.core.settings import Settings
    from engine.bus import Bus

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Services:
    settings: Settings
    db: Database
    bus: Bus
    socketio: SocketIO
    clock: Callable[[], float]


def provide(instance: T) -> T:
    """Make it the app's one service of its class."""
    current_app.extensions.setdefault("audimax", {})[type(instance)] = instance
    return instance


def service(kind: type[T]) -> T:
    instance: T = current_app.extensions["audimax"][kind]
    return instance


def services() -> Services:
    return service(Services)


def settings() -> Settings:
    return services().settings


def db() -> Database:
    return services().db


def now() -> float:
    return services().clock()


def off_loop(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run slow work on a real thread, so that captions keep flowing. It must not use `db()`."""
    result: T = gevent.get_hub().threadpool.apply(function, args, kwargs)
    return result


def let_captions_pass() -> None:
    """Between the steps of long work on the event loop. Not inside a transaction."""
    gevent.sleep(0.0001)  # with 0, the loop may not look at its sockets
