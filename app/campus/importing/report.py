"""An import for the server: planned and written in a child process, which tells only what a page shows."""

import sqlite3
from pathlib import Path

from msgspec import Struct

from app.campus.importing.entries import worded
from app.campus.importing.matching import Known
from app.campus.importing.plan import Line, Outcome, import_timetable
from app.campus.importing.reading import unpacked
from app.core.files.subprocesses import Refusal, run_in_subprocess
from app.core.i18n import N_, _
from engine.errors import AudimaxError

LINES_SHOWN = 100


class Lecture(Struct):
    title: str
    hall: str
    starts_at: int
    ends_at: int


class Change(Struct):
    outcome: Outcome
    lecture: Lecture
    before: Lecture
    """The same, if it is new."""


class Report(Struct):
    counts: dict[Outcome, int]
    changes: list[Change]
    """The first ones, as with `clashes`."""
    change_count: int
    clashes: list[tuple[Lecture, Lecture]]
    clash_count: int
    noted: dict[str, list[str]]
    minutes: int
    next_start: float
    """Of the first lecture that is not over."""

    def notes(self) -> list[str]:
        return worded(self.noted, self.minutes)


def import_in_subprocess(data: Path, packed: bytes, file_name: str, lang: str, preview: bool) -> Report:
    try:
        return run_in_subprocess(import_here, data, packed, file_name, lang, preview)
    except Refusal as cause:
        raise AudimaxError(_("Nothing was imported. %(problems)s", problems=cause)) from None


def import_here(data: Path, packed: bytes, file_name: str, lang: str, preview: bool) -> Report:
    reading = unpacked(packed)
    try:
        plan = import_timetable(data, reading, file_name, lang, preview)
    except AudimaxError as error:
        raise Refusal("%(cause)s", cause=str(error)) from None
    except (sqlite3.Error, OSError) as error:
        raise Refusal(N_("The database did not take it: %(cause)s."), cause=str(error)) from None

    def lecture(line: Line, state: Known | None = None) -> Lecture:
        place = state or line
        return Lecture(line.title, plan.directory.hall_names[place.hall_id], place.starts_at, place.ends_at)

    changes = [line for line in plan.lines if line.outcome != "unchanged"]
    # What happens to lectures that people count on goes before the many new ones.
    changes.sort(key=lambda line: line.outcome == "new")
    now = reading.options.now
    return Report(
        dict(plan.counts),
        [Change(e.outcome, lecture(e), lecture(e, e.before)) for e in changes[:LINES_SHOWN]],
        len(changes),
        [(lecture(one), lecture(other)) for one, other in plan.clashes[:LINES_SHOWN]],
        len(plan.clashes),
        plan.noted(),
        reading.options.minutes,
        next((line.starts_at for line in plan.lines if line.ends_at > now), now),
    )
