"""A day's lectures, and importing a file by way of a preview."""

import secrets
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import get_args

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.campus import halls
from app.campus.accounts.roles import acting_user
from app.campus.bookings import LONGEST_BOOKING_S
from app.campus.importing.entries import DEFAULT_MINUTES, YEARS, DateOrder, Options, Reading
from app.campus.importing.plan import OUTCOMES, Plan, import_timetable
from app.campus.importing.reading import read_timetable
from app.campus.rights import publish_changes
from app.campus.staff_pages import administrators_only, page_of, section
from app.core.context import db, now, off_loop, service, settings
from app.core.engine_state import engine_state
from app.core.files import receiving as uploads
from app.core.files.tables import cleaned
from app.core.i18n import _, local_time
from app.lectures import consent
from engine.errors import AudimaxError

blueprint = section("timetable")

LINES_SHOWN = 100


@dataclass(frozen=True)
class Preview:
    token: str
    reading: Reading
    file_name: str
    lang: str

    def run(self, preview: bool) -> Plan:
        return off_loop(import_timetable, settings().data, self.reading, self.file_name, self.lang, preview)


@blueprint.get("")
def day() -> str:
    shown = request.args.get("day", type=date.fromisoformat)
    if shown is None or shown.year not in YEARS:
        shown = local_time(now()).date()
    start, end = (
        datetime.combine(shown + timedelta(days), time(), settings().timezone).timestamp() for days in (0, 1)
    )
    sql = f"""SELECT b.*, c.title, h.name AS hall_name, {consent.CAPTIONED} AS captioned,
              NOT b.cancelled AND EXISTS (
                  SELECT 1 FROM bookings x WHERE x.hall_id = b.hall_id AND x.id != b.id AND NOT x.cancelled
                  AND x.ends_at > b.starts_at AND x.ends_at < b.ends_at + {LONGEST_BOOKING_S}
                  AND x.starts_at < b.ends_at) AS clashes
              FROM bookings b JOIN courses c ON c.id = b.course_id JOIN halls h ON h.id = b.hall_id
              WHERE b.starts_at >= :start AND b.starts_at < :end AND sought(c.title || ' ' || h.name)
              ORDER BY b.starts_at, h.name"""
    page = page_of(sql, start=start, end=end)
    return render_template("staff/timetable.html", page=page, day=shown, start=start, one_day=timedelta(1))


@blueprint.get("/import")
def upload_form(error: str | None = None) -> str:
    return render_template(
        "staff/import.html",
        error=error,
        halls=halls.all_halls(db()),
        languages=engine_state().spoken_by_name(),
        minutes=DEFAULT_MINUTES,
    )


@blueprint.post("/import")
@uploads.takes_uploads(administrators_only)
def preview() -> ResponseReturnValue:
    try:
        file, lang = uploads.uploaded_files()[0], engine_state().spoken_language(request.form["lang"])
        name = uploads.file_name(file)
        with uploads.saved(file) as path:
            pending = Preview(secrets.token_urlsafe(16), read_timetable(path, name, _options()), name, lang)
    except AudimaxError as error:
        return upload_form(str(error)), 400
    service(Previews)[acting_user().id] = pending
    plan = pending.run(preview=True)
    changes = [line for line in plan.lines if line.outcome != "unchanged"]
    # What happens to lectures that people count on goes before the many new ones.
    changes.sort(key=lambda line: line.outcome == "new")
    return render_template(
        "staff/preview.html",
        plan=plan,
        changes=changes,
        outcomes=OUTCOMES,
        token=pending.token,
        most=LINES_SHOWN,
    )


@blueprint.post("/confirm")
def confirm() -> ResponseReturnValue:
    pending = service(Previews).get(acting_user().id)
    if pending is None or pending.token != request.form["token"]:
        raise AudimaxError(_("This preview has expired. Choose the file again."))
    del service(Previews)[acting_user().id]
    plan = pending.run(preview=False)
    publish_changes()
    counts = ", ".join(f"{_(OUTCOMES[outcome])}: {count}" for outcome, count in plan.counts.items())
    flash(_("%(name)s is imported. %(counts)s", name=pending.file_name, counts=counts))
    coming = next((line.starts_at for line in plan.lines if line.ends_at > now()), now())
    return redirect(url_for(".day", day=local_time(coming).date()), 303)


class Previews(dict[int, Preview]):
    """Each administrator's last one."""


def _options() -> Options:
    form = request.form
    minutes = form.get("minutes", 0, int)
    if not 0 < 60 * minutes <= LONGEST_BOOKING_S:
        raise AudimaxError(_("A lecture must end after it starts, and within a day."))
    order = next((each for each in get_args(DateOrder) if each == form.get("date_order")), None)
    return Options(settings().timezone, now(), cleaned(form.get("hall", "")), minutes, order)
