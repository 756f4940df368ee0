"""The campus at a glance. Analysts see it too, so it names no person, code or priority."""

from flask import Blueprint, render_template, url_for

from app.accounts.roles import acting_user, roles_required
from app.context import db, now, settings
from app.i18n import _
from app.live import board, consent
from app.live.service import live
from app.operations import alerts
from app.staff.frame import STAFF
from app.timetable import halls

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
            board.running_slot(live(), session),
            all_halls.get(session.lecture.hall_id or 0),
            live().audience.languages(session.lecture.course_id).total(),
        )
        for session in live().all_running()
    ]
    asked = "SELECT title, requests FROM courses WHERE requests ORDER BY requests DESC LIMIT ?"
    return render_template(
        "staff/overview.html",
        engine=live().engine,
        running=running,
        booked=booked,
        captioned=captioned,
        offline=[
            hall for hall in all_halls.values() if hall.key_hash and hall.id not in live().senders.halls
        ],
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
        (_("Set up alerts"), "staff_operations.show", bool(alerts.channels(settings()))),
        (_("Make a backup"), "staff_operations.show", any_row("backups WHERE whole")),
    )
    return [(label, url_for(endpoint)) for label, endpoint, done in steps if not done]
