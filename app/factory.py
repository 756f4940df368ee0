"""Builds the web application."""

import time
from collections.abc import Callable

from flask import Flask

from app import i18n, pages, security
from app.context import Services
from app.database import open_database
from app.features import ROOT, feature_modules
from app.settings import Settings
from app.sockets import create_socketio
from engine.bus import Bus
from engine.bus.embedded import EmbeddedBus


def create_app(settings: Settings, bus: Bus | None = None, clock: Callable[[], float] = time.time) -> Flask:
    """Starts no engine: whoever serves the app calls `live().start()`, then `tick()` each second."""
    app = Flask("audimax", root_path=str(ROOT))
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.extensions["audimax"] = Services(
        settings=settings,
        db=open_database(settings.data),
        bus=bus or EmbeddedBus(settings),
        socketio=create_socketio(app),
        clock=clock,
    )
    security.install(app, settings)
    i18n.install(app)
    pages.install(app)
    with app.app_context():
        for feature in feature_modules("feature"):
            feature.register(app)
    return app
