"""The evaluation: its page, the printable report, the exports and the terms."""

import contextvars
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date
from typing import TypeVar

from babel.dates import format_date
from flask import Blueprint, Response, abort, flash, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from msgspec import Struct
from sqlite_utils import Database
from werkzeug.exceptions import HTTPException, NotFound

from app.campus.accounts.roles import acting_user, require_role
from app.campus.staff_pages import STAFF
from app.core import spreadsheets
from app.core.context import db, now, off_loop, settings
from app.core.forms import read_form
from app.core.i18n import N_, _, current_locale
from app.core.pages import found, go_back
from app.core.typed import typed_line
from app.features.study import lecture_tables, rating_tables, terms, usage_tables
from app.features.study.closing import next_closing
from app.features.study.selection import Selection
from app.features.study.tables import Table
from app.features.study.totals import release_lock
from engine.errors import AudimaxError

T = TypeVar("T")

blueprint = Blueprint("evaluation", __name__, url_prefix="/staff/evaluation")
blueprint.before_request(lambda: require_role(*STAFF))

OVERVIEW_ROWS, REPORT_ROWS, PAGE_ROWS, EVERY_ROW = 15, 100, 200, 1_000_000
SCOPE = re.compile(r"((course|hall):[1-9][0-9]{0,17}|lang:[a-z]{2,3})?")
METHOD = (
    N_(
        "A visit is one browser in one lecture, with the captions in sight for at least a minute. Visits are "
        "not people, and students who opt out are missing. Minutes and delays are means over visits. The "
        "response rate is exit polls over all visits, short ones included."
    ),
    N_(
        "Groups of fewer than five are withheld, and so is the next smallest group where a total would give "
        "them away. What is withheld in a week counts in totals but not in rows, so a row’s count is a "
        "lower limit. A dash means none, or withheld."
    ),
    N_("Ratings are about the service. They are no measure of lecturers."),
)

# In the order of the page, each with the first words of its tables' names.
PARTS: dict[Callable[[Selection], Iterator[Table]], str] = {
    usage_tables.weeks: "weeks",
    usage_tables.distributions: "stays delays",
    rating_tables.ratings: "ratings",
    rating_tables.ratings_by_delay: "ratings",
    rating_tables.understanding: "understanding",
    rating_tables.choices: "choices",
    usage_tables.breakdowns: "languages views spoken halls courses setups",
    usage_tables.terms: "terms",
    usage_tables.archive: "archive",
    lecture_tables.lectures: "lectures",
    rating_tables.comments: "comments",
    lecture_tables.flagged: "flagged",
}


class TermForm(Struct):
    name: str = ""
    starts_on: str = ""
    ends_on: str = ""


@blueprint.get("")
def overview() -> str:
    return _page("study/overview.html", OVERVIEW_ROWS)


@blueprint.get("/report")
def report() -> str:
    return _page("study/report.html", REPORT_ROWS)


@blueprint.get("/tables/<name>")
def table(name: str) -> str:
    number = min(max(request.args.get("page", 1, int), 1), EVERY_ROW // PAGE_ROWS)
    selection, shown = _read(number * PAGE_ROWS + 1, lambda each: (each, _table(each, name)))
    return render_template(
        "study/table.html", selection=selection, table=shown, number=number, size=PAGE_ROWS
    )


@blueprint.get("/tables/<name>.csv")
def export_table(name: str) -> Response:
    return _download(
        name, "csv", _read(EVERY_ROW, lambda each: spreadsheets.to_csv(_table(each, name).exported()))
    )


@blueprint.get("/evaluation.xlsx")
def export_all() -> Response:
    def workbook(selection: Selection) -> bytes:
        tables = [usage_tables.summary(selection), *_tables(selection)]
        about: list[list[spreadsheets.Cell]] = [[selection.term.title, selection.title]]
        about += [[_("How to read the figures"), _(text)] for text in METHOD]
        about += [[each.name, f"{each.title}. {each.note}".strip()] for each in tables]
        return spreadsheets.to_xlsx({"about": about} | {each.name: each.exported() for each in tables})

    return _download("evaluation", "xlsx", _read(EVERY_ROW, workbook))


@blueprint.get("/lectures/<int:lecture_id>")
def lecture(lecture_id: int) -> str:
    record = found(next(iter(lecture_tables.records(db(), "r.lecture_id = ?", [lecture_id], 1)), None))
    return render_template(
        "study/lecture.html", record=record, table=lecture_tables.lecture_table(db(), [record])
    )


@blueprint.get("/terms")
def list_terms() -> str:
    present = terms.present_term()
    return render_template("study/terms.html", terms=terms.all_terms(db()), present=present)


@blueprint.post("/terms")
@blueprint.post("/terms/<int:term_id>")
def save_term(term_id: int | None = None) -> ResponseReturnValue:
    form = read_form(TermForm)
    name = form.name.strip() and typed_line(form.name, _("Name"), 60)
    terms.save_term(db(), term_id, name, _typed_day(form.starts_on), _typed_day(form.ends_on))
    flash(_("Saved."))
    return go_back()


@blueprint.post("/terms/<int:term_id>/delete")
def delete_term(term_id: int) -> ResponseReturnValue:
    try:
        db().execute("DELETE FROM study_terms WHERE id = ?", [term_id])
    except sqlite3.IntegrityError:
        raise AudimaxError(_("This term has figures, so it stays.")) from None
    flash(_("Deleted."))
    return go_back()


def _page(template: str, rows: int) -> str:
    today, present = terms.day_of(now()), terms.present_term()
    values = {
        "terms": terms.all_terms(db()),
        "present": present,
        "coming": _long(next_closing(today)),
        "teaching_ends": _long(present.ends_on),
        "method": METHOD,
        "rows": rows,
        "folded": rows == OVERVIEW_ROWS,
    }

    def figures(selection: Selection) -> tuple[Selection, Markup]:
        summary, tables = usage_tables.summary(selection), _tables(selection)
        html = render_template(
            "study/figures.html", selection=selection, summary=summary, tables=tables, **values
        )
        return selection, Markup(html)

    selection, html = _read(rows + 1, figures)
    return render_template(template, selection=selection, figures=html, today=_long(today))


def _long(day: date) -> str:
    return format_date(day, "long", current_locale())


def _tables(selection: Selection) -> list[Table]:
    return [each for part in PARTS for each in part(selection)]


def _table(selection: Selection, name: str) -> Table:
    parts = (part for part, names in PARTS.items() if name.partition("-")[0] in names.split())
    tables = [usage_tables.summary(selection), *(each for part in parts for each in part(selection))]
    return found(next((each for each in tables if each.name == name), None))


def _read(limit: int, work: Callable[[Selection], T]) -> T:
    """On a thread and a connection of its own, so that captions keep flowing."""
    term_id, scope = request.args.get("term", type=int), request.args.get("of", "")
    term = (
        next((each for each in terms.all_terms(db()) if each.id == term_id), None)
        if term_id
        else _usual_term()
    )
    if term is None or not SCOPE.fullmatch(scope):
        abort(404)
    path, reads_all = settings().data / "audimax.db", acting_user().role == "administrator"

    def read() -> T | Exception:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript("PRAGMA query_only = on; BEGIN")  # one state for all the tables
            try:
                selection = Selection(
                    Database(connection, execute_plugins=False), term, scope, limit, reads_all
                )
                return work(selection) if selection.title else NotFound()
            except HTTPException as refusal:  # gevent would print it as a failure of the thread
                return refusal

    with release_lock:  # to begin after a release, not in the middle of one
        pass
    result = off_loop(contextvars.copy_context().run, read)
    if isinstance(result, Exception):
        raise result
    return result


def _usual_term() -> terms.Term:
    """The latest that has figures."""
    sql = "SELECT 1 FROM study_totals WHERE term_id = ? LIMIT 1"
    present = terms.present_term()
    return next((t for t in reversed(terms.all_terms(db())) if db().execute(sql, [t.id]).fetchone()), present)


def _download(name: str, kind: str, content: bytes) -> Response:
    response = Response(content, mimetype=spreadsheets.MIMETYPES[kind])
    response.headers.set("Content-Disposition", "attachment", filename=f"audimax-{name}.{kind}")
    return response


def _typed_day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise AudimaxError(_("%(text)s is not a date.", text=repr(text[:40]))) from None
    if abs(day.year - terms.day_of(now()).year) > 20:
        raise AudimaxError(_("%(text)s is more than 20 years away.", text=text))
    return day
