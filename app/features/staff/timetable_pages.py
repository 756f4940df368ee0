"""A day's lectures, and importing a file by way of a preview."""

import secrets
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus import halls
from app.campus.accounts.roles import acting_user
from app.campus.bookings import LONGEST_BOOKING_S
from app.campus.importing.entries import DEFAULT_MINUTES, YEARS, DateOrder, Options
from app.campus.importing.plan import OUTCOMES
from app.campus.importing.reading import read_timetable
from app.campus.importing.report import Report, import_in_subprocess
from app.campus.importing.steps import between_imports, is_unfinished
from app.campus.rights import publish_changes
from app.campus.staff_pages import administrators_only, page_of, section
from app.core.context import db, now, off_loop, service, settings
from app.core.engine_state import engine_state
from app.core.files import receiving as uploads
from app.core.files.tables import cleaned
from app.core.forms import read_form
from app.core.i18n import _, local_time
from app.lectures import consent
from engine.errors import AudimaxError

blueprint = section("timetable")

UNDO_EVERY_S = 5


class ImportForm(Struct):
    lang: str
    hall: str = ""
    minutes: int = 0
    date_order: DateOrder | None = None


class ConfirmForm(Struct):
    token: str


@dataclass(frozen=True)
class Preview:
    token: str
    packed: bytes
    file_name: str
    lang: str

    def run(self, preview: bool) -> Report:
        return import_in_subprocess(settings().data, self.packed, self.file_name, self.lang, preview)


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
def upload_form() -> str:
    return render_template(
        "staff/import.html",
        halls=halls.all_halls(db()),
        languages=engine_state().spoken_by_name(),
        minutes=DEFAULT_MINUTES,
    )


@blueprint.post("/import")
@uploads.takes_uploads(administrators_only)
def preview() -> ResponseReturnValue:
    file, form = uploads.uploaded_files()[0], read_form(ImportForm)
    name, lang = uploads.file_name(file), engine_state().spoken_language(form.lang)
    if not 0 < 60 * form.minutes <= LONGEST_BOOKING_S:
        raise AudimaxError(_("A lecture must end after it starts, and within a day."))
    options = Options(settings().timezone, now(), cleaned(form.hall), form.minutes, form.date_order)
    with uploads.saved(file) as path:
        pending = Preview(secrets.token_urlsafe(16), read_timetable(path, name, options), name, lang)
    service(Previews)[acting_user().id] = pending
    report = pending.run(preview=True)
    return render_template("staff/preview.html", report=report, outcomes=OUTCOMES, pending=pending)


@blueprint.post("/confirm")
def confirm() -> ResponseReturnValue:
    pending = service(Previews).get(acting_user().id)
    if pending is None or pending.token != read_form(ConfirmForm).token:
        raise AudimaxError(_("This preview has expired. Choose the file again."))
    del service(Previews)[acting_user().id]
    report = pending.run(preview=False)
    publish_changes()
    counts = ", ".join(f"{_(OUTCOMES[outcome])}: {count}" for outcome, count in report.counts.items())
    flash(_("%(name)s is imported. %(counts)s", name=pending.file_name, counts=counts))
    return redirect(url_for(".day", day=local_time(report.next_start).date()), 303)


class Previews(dict[int, Preview]):
    """Each administrator's last one."""


def undo_unfinished_import() -> None:
    """One whose process was killed. One that is still running is waited for."""

    def undo(data: Path) -> None:
        with between_imports(data):
            pass

    if is_unfinished(db()):
        off_loop(undo, settings().data)
