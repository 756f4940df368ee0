"""The tables of single lectures and of flagged lines."""

from collections.abc import Iterator, Mapping

import msgspec
from flask import url_for
from msgspec import Struct
from sqlite_utils import Database

from app.core.database import fetch_all
from app.core.i18n import N_, _, language_name, local_time
from app.features.study import totals
from app.features.study.conditions import FALLBACKS, OUTAGES, Conditions
from app.features.study.flagged_lines import flagged_lines
from app.features.study.selection import Selection
from app.features.study.tables import Bars, Cell, Column, Linked, Table, label
from app.features.study.usage_tables import usage_cells, usage_columns
from app.features.study.visits import CURVE_STEP_MIN
from app.live.rules import SMALLEST_GROUP

FLAG_STATES = {"open": N_("Waiting"), "corrected": N_("Corrected"), "dismissed": N_("Left as it was")}
MOST_FLAGGED = 2000
LOOKED_UP_AT_ONCE = 1000


class Record(Struct):
    lecture_id: int
    term_id: int
    course_id: int
    course: str
    hall: str | None
    started_at: float
    ended_at: float | None
    conditions: str
    peak: int | None
    curve: str

    @property
    def when(self) -> str:
        return f"{local_time(self.started_at):%Y-%m-%d %H:%M}"


def records(db: Database, where: str, parameters: list[object], limit: int) -> list[Record]:
    """The newest first."""
    sql = f"""SELECT r.*, l.course_id, l.started_at, l.ended_at, c.title AS course, h.name AS hall
              FROM lecture_records r JOIN lectures l ON l.id = r.lecture_id
              JOIN courses c ON c.id = l.course_id LEFT JOIN halls h ON h.id = l.hall_id
              WHERE {where} ORDER BY r.lecture_id DESC LIMIT ?"""
    return fetch_all(db, Record, sql, [*parameters, limit])


def lectures(selection: Selection) -> Iterator[Table]:
    if selection.kind == "lang":
        return
    only = f"AND l.{selection.kind}_id = ?" if selection.scope else ""
    parameters: list[object] = [selection.term.id, *([int(selection.value)] if only else [])]
    if found := records(selection.db, f"r.term_id = ? {only}", parameters, selection.limit):
        yield lecture_table(selection.db, found)


def lecture_table(db: Database, found: list[Record]) -> Table:
    ids = [record.lecture_id for record in found]
    released = totals.breakdown(
        db, found[0].term_id, totals.CAMPUS, "lecture", ids if len(ids) <= LOOKED_UP_AT_ONCE else None
    )
    columns = [
        *(label(_("Lecture")), label(_("Course")), label(_("Hall"), on_page=False)),
        *(Column(_("Peak")), *usage_columns(), label(_("Fallbacks")), label(_("Outages"))),
        *(label(_("Version and model"), on_page=False), label(_("Translation"), on_page=False)),
        label(_("Readers every %(count)s minutes, at least", count=CURVE_STEP_MIN), on_page=False),
    ]
    fallbacks, outages = ({name: _(text) for name, text in names.items()} for names in (FALLBACKS, OUTAGES))
    rows: list[list[Cell]] = []
    for record in found:
        figures = released.get(record.lecture_id, totals.Figures())
        conditions = msgspec.json.decode(record.conditions, type=Conditions)
        shown = bool(figures.of(totals.VISITS).n)  # its week has closed, and it is not withheld
        curve = msgspec.json.decode(record.curve, type=list[int]) if shown else []
        rows.append(
            [
                Linked(record.when, url_for("evaluation.lecture", lecture_id=record.lecture_id)),
                *(record.course, record.hall or "", record.peak if shown else None, *usage_cells(figures)),
                *(_troubles(conditions, fallbacks), _troubles(conditions, outages)),
                *(conditions.setup, "; ".join(sorted(conditions.routes)), " ".join(map(str, curve))),
            ]
        )
    table = Table("lectures", _("Lectures"), columns, rows)
    if len(found) == 1 and curve:
        steps = [(str(CURVE_STEP_MIN * step), readers or None) for step, readers in enumerate(curve)]
        table.bars = Bars(_("Readers by minute of the lecture, rounded down to five"), steps)
    return table


def flagged(selection: Selection) -> Iterator[Table]:
    db, kind = selection.db, selection.kind
    if kind == "hall":
        return
    lines = flagged_lines(
        db, *selection.closed_span, MOST_FLAGGED if kind else min(selection.limit, MOST_FLAGGED)
    )
    public = {course_id for (course_id,) in db.execute("SELECT id FROM courses WHERE access = 'public'")}
    rows: list[list[Cell]] = []
    for line in lines:
        if kind and selection.value != (line.lang if kind == "lang" else str(line.course_id)):
            continue
        readable = selection.reads_every_course or line.course_id in public
        rows.append(
            [
                *(line.course_title, f"{local_time(line.started_at):%Y-%m-%d}", language_name(line.lang)),
                (line.text or _("(not kept)")) if readable else _("(only for the course’s readers)"),
                " / ".join(line.suggestions) if readable else "",
                *(line.flags if line.flags >= SMALLEST_GROUP else None, _(FLAG_STATES[line.state])),
            ]
        )
    if rows:
        headings = (_("Course"), _("Lecture"), _("Language"), _("Line"), _("Suggestions"))
        columns = [*map(label, headings), Column(_("Flags")), label(_("State"))]
        yield Table("flagged", _("Flagged lines"), columns, rows)


def _troubles(conditions: Conditions, names: Mapping[str, str]) -> str:
    lasted = ((text, round(conditions.troubles.get(name, 0))) for name, text in names.items())
    return ", ".join(f"{text}: {seconds} s" for text, seconds in lasted if seconds)
