"""The campus at a glance. Analysts see it too, so it names no person, code or priority."""

from flask import Blueprint, render_template

from app.accounts.roles import roles_required
from app.context import db, now
from app.live import board, consent
from app.live.service import live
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
    )
