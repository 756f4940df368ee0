"""Builds the web application."""

import time
from collections.abc import Callable
from wsgiref.headers import Headers

from flask import Flask
from whitenoise import WhiteNoise

from app import i18n, pages, security
from app.accounts import feature as accounts
from app.context import Services
from app.database import open_database
from app.features import ROOT, feature_modules
from app.settings import Settings
from app.sockets import create_socketio
from app.transport.internals import Rooms
from engine.bus import Bus
from engine.bus.connect import bus_for


def create_app(
    settings: Settings,
    bus: Bus | None = None,
    clock: Callable[[], float] = time.time,
    queue: Rooms | None = None,
) -> Flask:
    """Starts no engine: whoever serves the app calls `live().start()`, then `tick()` each second."""
    app = _frame(settings, bus, clock, queue)
    with app.app_context():
        # Lectures first, since the other features listen to them.
        for feature in sorted(feature_modules("feature"), key=lambda each: each.__package__ != "app.live"):
            feature.register(app)
    # Past Flask, which takes several times as long: a hall that joins asks for thousands of these.
    app.wsgi_app = WhiteNoise(  # type: ignore[method-assign]
        app.wsgi_app, ROOT / "static", "static", allow_all_origins=False, add_headers_function=_static_headers
    )
    return app


def create_reader_app(settings: Settings, queue: Rooms) -> Flask:
    """Just enough to tell who may read a course. Its bus is never started."""
    app = _frame(settings, None, time.time, queue)
    with app.app_context():
        accounts.register(app)
    return app


def _frame(settings: Settings, bus: Bus | None, clock: Callable[[], float], queue: Rooms | None) -> Flask:
    app = Flask("audimax", root_path=str(ROOT))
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


def _static_headers(headers: Headers, _path: str, _url: str) -> None:
    for name, value in (security.HEADERS | {"Cache-Control": "no-cache"}).items():
        headers[name] = value
