"""Builds the web application."""

import time
from collections.abc import Callable, MutableMapping
from typing import Any

from flask import Flask
from flask.templating import Environment

from app.campus import setup as campus
from app.campus.accounts import sign_ins
from app.core import i18n, pages, scrubbing, security
from app.core.context import Services, provide, services
from app.core.deferred_writes import DeferredWrites, writes
from app.core.engine_jobs import Tracker
from app.core.engine_state import EngineState, engine_state
from app.core.events import Listeners
from app.core.files import receiving
from app.core.paths import ROOT
from app.core.scheduler import Scheduler, scheduler
from app.core.settings import Settings
from app.core.sockets import create_socketio
from app.core.transport import static
from app.core.transport.internals import Rooms
from app.features.api import feature as api
from app.features.archive import feature as archive
from app.features.classroom import feature as classroom
from app.features.editing import feature as editing
from app.features.glossary import feature as glossary
from app.features.languages import feature as languages
from app.features.quality import feature as quality
from app.features.recordings import feature as recordings
from app.features.slides import feature as slides
from app.features.staff import feature as staff
from app.features.study import feature as study
from app.lectures import setup as lectures
from app.lectures.log import LiveLog
from app.live import control
from app.live import setup as live
from app.live.audience import Audience
from app.operations import setup as operations
from app.operations.data_folder import open_database
from engine.bus import Bus
from engine.bus import messages as m
from engine.bus.connect import bus_for

FEATURES = (api, archive, classroom, editing, glossary, languages, quality, recordings, slides, staff, study)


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
    """Starts nothing: whoever serves the app calls `start`, and runs its scheduler."""
    app = _frame(settings, bus, clock, queue)
    with app.app_context():
        provide(EngineState(services().bus))
        provide(Tracker())
        scheduler().every(1, writes().catch_up)
        scheduler().every(scrubbing.EVERY_S, scrubbing.scrub_owed)
        for layer in (campus, lectures, live, *FEATURES, operations):
            layer.register(app)
    static.install(app)
    return app


def start(app: Flask) -> None:
    """Take up the lectures that were running when the server stopped, and start the engine."""

    def receive(message: m.Event) -> None:
        with app.app_context():
            engine_state().receive(message)

    with app.app_context():
        control.take_up()
        services().bus.start(receive)


def create_reader_app(settings: Settings, queue: Rooms) -> Flask:
    """Just enough to tell who may read a course. Its bus is never started."""
    return _frame(settings, None, time.time, queue)


def _frame(settings: Settings, bus: Bus | None, clock: Callable[[], float], queue: Rooms | None) -> Flask:
    app = Flask("audimax", root_path=str(ROOT))
    app.jinja_environment = _Templates
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    with app.app_context():
        database, socketio = open_database(settings.data), create_socketio(app, queue)
        provide(Services(settings, database, bus or bus_for(settings), socketio, clock))
        provide(Listeners())
        provide(Scheduler(app, clock))
        provide(LiveLog(settings.data, provide(DeferredWrites(clock))))
        provide(sign_ins.Unstored())
        provide(Audience(socketio))
        security.install(app, settings)
        i18n.install(app)
        pages.install(app)
        receiving.install(app)
    return app
