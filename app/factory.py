"""Builds the web application."""

import time
from collections.abc import Callable, MutableMapping
from typing import Any

from flask import Flask
from flask.templating import Environment

from app import i18n, pages, security
from app.accounts import feature as accounts
from app.context import Services
from app.database import open_database
from app.features import ROOT, feature_modules
from app.settings import Settings
from app.sockets import create_socketio
from app.transport import static
from app.transport.internals import Rooms
from engine.bus import Bus
from engine.bus.connect import bus_for


class _Templates(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's ChainMap is copied for each include and import, which is a third of a page's time."""
        return super().make_globals(d) if d else self.globals


def create_app(
    settings: Settings,
    bus: Bus | None = None,
    clock: Callable[[], float] = time.time,
    queue: Rooms | None = None,
) -> Flask:
    """Starts no engine: whoever serves the app calls `live().start()`, then `tick()` each second."""
    app = _frame(settings, bus, clock, queue)
    with app.app_context():
        for feature in feature_modules("feature"):
            feature.register(app)
    static.install(app)
    return app


def create_reader_app(settings: Settings, queue: Rooms) -> Flask:
    """Just enough to tell who may read a course. Its bus is never started."""
    app = _frame(settings, None, time.time, queue)
    with app.app_context():
        accounts.register(app)
    return app


def _frame(settings: Settings, bus: Bus | None, clock: Callable[[], float], queue: Rooms | None) -> Flask:
    app = Flask("audimax", root_path=str(ROOT))
    app.jinja_environment = _Templates
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.extensions["audimax"] = Services(
        settings=settings,
        db=open_database(settings.data),
        bus=bus or bus_for(settings),
        socketio=create_socketio(app, queue),
        clock=clock,
    )
    security.install(app, settings)
    i18n.install(app)
    pages.install(app)
    return app
