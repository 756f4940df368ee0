from flask import Flask

from app.context import db
from app.i18n import N_
from app.live import signals
from app.live.kept import delete_unkept_lines
from app.live.senders import HALL
from app.live.service import live
from app.operations import metrics, page
from app.operations.checks import Checked
from app.operations.watch import Watch
from app.pages import Link, add_link
from app.sockets import on_event
from app.staff.frame import ADMINISTRATORS
from app.sweeping import sweep_hourly


def register(app: Flask) -> None:
    watch = app.extensions["watch"] = Watch()
    signals.ticked.connect(watch.tick, live())
    sweep_hourly(app, lambda: delete_unkept_lines(db()))
    on_event(HALL, "checked", Checked, watch.checks.note_answer)
    app.register_blueprint(page.blueprint)
    app.register_blueprint(metrics.blueprint)
    add_link(app, "staff", Link(N_("Operations"), "staff_operations.show", ADMINISTRATORS, order=5))
