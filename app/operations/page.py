"""The administrators' view of workers, halls and disk."""

from flask import flash, render_template
from werkzeug.wrappers import Response

from app.campus import halls
from app.campus.staff_pages import section
from app.core.context import db, settings
from app.core.engine_state import engine_state
from app.core.i18n import _
from app.core.pages import go_back
from app.core.security import limiter
from app.live.senders import senders
from app.operations import alerts, checks, readings
from app.operations.watch import watch
from engine.errors import AudimaxError

blueprint = section("operations")


@blueprint.get("")
def show() -> str:
    return render_template(
        "operations/page.html",
        problems=watch().checks.problems(),
        failures=watch().failures.values(),
        workers=engine_state().workers,
        running=readings.running_lectures(),
        coming=checks.coming(),
        halls={hall.id: hall for hall in halls.all_halls(db())},
        connected=senders().halls,
        disk=readings.disk(),
        channels=[channel.name for channel in alerts.channels(settings())],
        backed_up_at=db().execute("SELECT max(made_at) FROM backups WHERE whole").fetchone()[0],
    )


@blueprint.post("/test-alert")
@limiter.limit("6/minute")
def test_alert() -> Response:
    for channel in alerts.channels(settings()):
        try:
            channel.send(settings(), ["This is a test. Nothing is wrong."])
        except AudimaxError as error:
            flash(str(error), "error")
        else:
            flash(
                _("The test was sent by mail.") if channel.name == "mail" else _("The webhook took the test.")
            )
    return go_back()
