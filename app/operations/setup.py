from flask import Flask

from app.campus.staff_pages import ADMINISTRATORS
from app.core.context import provide
from app.core.i18n import N_
from app.core.pages import Link, add_link
from app.core.scheduler import scheduler
from app.core.sockets import on_event
from app.live.senders import HALL
from app.operations import metrics, page
from app.operations.checks import Checked
from app.operations.watch import Watch
from engine.bus.hang_detector import LOOK_EVERY_S


def register(app: Flask) -> None:
    watch = provide(Watch())
    scheduler().every(LOOK_EVERY_S, watch.look)
    on_event(HALL, "checked", Checked, watch.checks.note_answer)
    app.register_blueprint(page.blueprint)
    app.register_blueprint(metrics.blueprint)
    add_link("staff", Link(N_("Operations"), "staff_operations.show", ADMINISTRATORS, order=5))
