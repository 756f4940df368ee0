"""The campus at a glance. Analysts see it too, so it names no person, code or priority."""

from flask import Blueprint, render_template, url_for

from app.campus import halls
from app.campus.accounts.roles import acting_user, roles_required
from app.campus.staff_pages import STAFF
from app.core.context import db, now, settings
from app.core.engine_state import engine_state
from app.core.i18n import _
from app.lectures import consent
from app.live import board
from app.live.audience import audience
from app.live.senders import senders
from app.live.sessions import sessions

blueprint = Blueprint("staff", __name__)

MOST_ASKED_FOR = 10


@blueprint.get("/staff")
@roles_required(*STAFF)
def overview() -> str:
    sql = f"""SELECT count(*), count(*) FILTER (WHERE {consent.CAPTIONED}) FROM bookings b
              WHERE b.starts_at BETWEEN ?1 AND ?1 + {board.WEEK_S} AND NOT b.cancelled"""
    booked, captioned = db().execute(sql, [now()]).fetchone()
    all_halls = {hall.id: hall for hall in halls.all_halls(db())}
    running = [
        (
            board.running_slot(session),
            all_halls.get(session.lecture.hall_id or 0),
            audience().languages(session.lecture.course_id).total(),
        )
        for session in sessions().all_running()
    ]
    asked = "SELECT title, requests FROM courses WHERE requests ORDER BY requests DESC LIMIT ?"
    return render_template(
        "staff/overview.html",
        engine=engine_state(),
        running=running,
        booked=booked,
        captioned=captioned,
        offline=[hall for hall in all_halls.values() if hall.key_hash and hall.id not in senders().halls],
        asked=list(db().query(asked, [MOST_ASKED_FOR])),
        now=now(),
        to_set_up=_to_set_up() if acting_user().role == "administrator" else [],
    )


def _to_set_up() -> list[tuple[str, str]]:
    """What a new campus still lacks, each with its page."""

    def any_row(source: str) -> bool:
        return db().execute(f"SELECT 1 FROM {source} LIMIT 1").fetchone() is not None

    notice = "site_texts WHERE name = 'privacy' AND markdown != ''"
    steps = (
        (_("Import a timetable"), "staff_timetable.upload_form", any_row("bookings")),
        (_("Write a privacy notice"), "staff_texts.index", any_row(notice)),
        (
            _("Set up alerts"),
            "staff_operations.show",
            bool(settings().alert_webhook or settings().alert_mail),
        ),
        (_("Make a backup"), "staff_operations.show", any_row("backups WHERE whole")),
    )
    return [(label, url_for(endpoint)) for label, endpoint, done in steps if not done]
