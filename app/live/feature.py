from flask import Flask, request

from app.accounts.roles import TEACHING
from app.context import services
from app.i18n import N_
from app.live import (
    console_events,
    lecturer_pages,
    reader_events,
    sender_events,
    signals,
    student_pages,
    unattended,
)
from app.live.service import Live, live
from app.live.status import Announcer
from app.pages import Link, add_link


def register(app: Flask) -> None:
    service = app.extensions["live"] = Live(app, services())
    announcer = Announcer(service)
    service.on_change = announcer.announce
    for each_second in (console_events.dismiss_unentitled, unattended.tick, announcer.tick):
        signals.ticked.connect(each_second, service)
    reader_events.ReaderEvents(reader_events.OwnLectures(service)).register()
    sender_events.register()
    console_events.register()
    app.register_blueprint(student_pages.blueprint)
    app.register_blueprint(lecturer_pages.blueprint)
    app.before_request(_make_way_for_writes)
    app.add_url_rule("/healthz", view_func=healthz)
    add_link(app, "main", Link(N_("Now"), "read.front", order=10))
    add_link(app, "main", Link(N_("This week"), "read.week", order=20))
    add_link(app, "main", Link(N_("My courses"), "teach.home", TEACHING, order=30))


def _make_way_for_writes() -> None:
    if request.method == "POST":
        live().scrubber.give_way()


def healthz() -> tuple[dict[str, str], int]:
    return ({"status": "unavailable"}, 503) if live().engine.outage else ({"status": "ok"}, 200)
