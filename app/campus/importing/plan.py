"""What an import would change, and changing all of that or nothing."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from sqlite_utils import Database

from app.campus.importing.directory import Directory
from app.campus.importing.entries import Entry, Reading, folded, worded
from app.campus.importing.matching import Known, Slot, match
from app.campus.importing.steps import between_imports, undoable
from app.core.database import another_connection, insert
from app.core.i18n import N_

Outcome = Literal["new", "changed", "cancelled", "kept", "unchanged"]

OUTCOMES: dict[Outcome, str] = {
    "new": N_("New"),
    "changed": N_("Changed"),
    "cancelled": N_("Cancelled"),
    "kept": N_("Left as changed by hand"),
    "unchanged": N_("Unchanged"),
}


class Line(Struct, frozen=True, gc=False):
    """A booking as it will be."""

    outcome: Outcome
    title: str
    course_id: int
    hall_id: int
    starts_at: int
    ends_at: int
    cancelled: bool
    slot: Slot | None = None
    """None if the file does not list it."""
    before: Known | None = None


class Plan:
    def __init__(self, db: Database, reading: Reading, file_name: str) -> None:
        self._db, self._reading, self.file_name = db, reading, file_name
        entries = _distinct(reading.entries)
        self.directory = directory = Directory(db, entries)
        self._titles: dict[int, str] = dict(db.execute("SELECT id, title FROM courses").fetchall())
        known = _known(db)
        slots = [
            Slot(folded(e.title), directory.hall_id(e), e.starts_at, e.uid, e.occurrence) for e in entries
        ]
        sql = "SELECT id FROM imports WHERE file_name = ? AND hall = ?"
        same_name = {row[0] for row in db.execute(sql, [file_name, reading.options.hall])}
        matches = match(slots, known, reading.whole_series, same_name, reading.options.timezone)
        self._replaced = matches.replaced
        self.lines = [
            self._line(entry, slots[place], matches.pairs.get(place))
            for place, entry in enumerate(entries)
            if place in matches.pairs or not entry.cancelled
        ]
        # An export that begins today says nothing about the past.
        since = min([reading.options.now, *(entry.starts_at for entry in entries)]) if entries else 0
        self.lines += [
            self._as_it_is(old, "kept")
            if old.edited
            else replace(self._as_it_is(old, "cancelled"), cancelled=True)
            for old in matches.gone
            if not (old.cancelled or old.held)
            and (old.starts_at >= since or old.slot.uid in reading.whole_series)
        ]
        self.lines.sort(key=lambda line: line.starts_at)
        self.counts = Counter(line.outcome for line in self.lines)
        self.clashes = list(self._clashes(known))

    def notes(self) -> list[str]:
        return worded(self.noted(), self._reading.options.minutes)

    def noted(self) -> dict[str, list[str]]:
        directory = self.directory
        listed = {
            N_("New halls: %(where)s."): directory.new_halls,
            N_("New courses: %(where)s."): [each.title for each in directory.courses if each.id < 0],
            N_("Courses made by hand that get lectures: %(where)s."): [
                each.title for each in directory.courses if each.adopted
            ],
            N_("New lecturers’ accounts: %(where)s."): directory.new_accounts,
            N_("Lecturers without an account or e-mail address are left out: %(where)s."): list(
                directory.unknown_names
            ),
        }
        return {message: list(names) for message, names in {**listed, **self._reading.noted}.items() if names}

    def apply(self, lang: str) -> None:
        db = self._db
        with undoable(db) as step:
            import_id = insert(db, "imports", file_name=self.file_name, hall=self._reading.options.hall)
            hall_ids, course_ids = self.directory.save(lang, step)
            for line in self.lines:
                step()
                old, slot = line.before, line.slot or (line.before and line.before.slot)
                assert slot
                # A few corrections leave a booking with the file that will one day be imported again.
                stays = old and old.import_id and old.import_id not in self._replaced
                row = (
                    old and old.id,
                    course_ids.get(line.course_id, line.course_id),
                    hall_ids.get(line.hall_id, line.hall_id),
                    *(line.starts_at, line.ends_at, line.cancelled),
                    old.import_id if old and stays else import_id,
                    *(slot.uid, slot.occurrence, hall_ids.get(slot.hall_id, slot.hall_id), slot.starts_at),
                )
                db.conn.execute(_UPSERT, row)

    def _line(self, entry: Entry, slot: Slot, old: Known | None) -> Line:
        if old and (entry.cancelled and not (old.cancelled or old.edited)):
            return replace(self._as_it_is(old, "cancelled"), cancelled=True)
        if old and entry.cancelled:
            return self._as_it_is(old, "unchanged" if old.cancelled else "kept")
        course = self.directory.course(entry)
        line = Line(
            "new", entry.title, course.id, slot.hall_id, entry.starts_at, entry.ends_at, False, slot, old
        )
        if old is None:
            return line
        if old.slot.title == slot.title and not (course.lecturers or entry.number):
            line = replace(line, course_id=old.course_id)  # the file cannot tell namesakes apart
        if _state(line) == _state(old):
            return replace(line, outcome="unchanged")
        return (
            replace(self._as_it_is(old, "kept"), slot=slot)
            if old.edited
            else replace(line, outcome="changed")
        )

    def _as_it_is(self, old: Known, outcome: Outcome) -> Line:
        return Line(outcome, self._titles[old.course_id], *_state(old), before=old)

    def _clashes(self, known: list[Known]) -> Iterator[tuple[Line, Line]]:
        """Each lecture that begins while its hall is taken, with the one that has it longest."""
        planned = {line.before.id for line in self.lines if line.before}
        others = [self._as_it_is(old, "unchanged") for old in known if old.id not in planned]
        holder: Line | None = None
        for line in sorted(self.lines + others, key=lambda line: (line.hall_id, line.starts_at)):
            if line.cancelled:
                continue
            overlaps = holder and holder.hall_id == line.hall_id and holder.ends_at > line.starts_at
            if holder and overlaps and (holder.slot or line.slot):
                yield holder, line
            if not (holder and overlaps) or line.ends_at > holder.ends_at:
                holder = line


def import_timetable(data: Path, reading: Reading, file_name: str, lang: str, preview: bool = False) -> Plan:
    """Into a database that exists."""
    with between_imports(data), another_connection(data / "audimax.db") as db:
        plan = Plan(db, reading, file_name)
        if not preview:
            plan.apply(lang)
        return plan


_COLUMNS = ["course_id", "hall_id", "starts_at", "ends_at", "cancelled"]
_COLUMNS += ["import_id", "uid", "occurrence", "imported_hall_id", "imported_start"]
_UPSERT = f"""INSERT INTO bookings (id, {", ".join(_COLUMNS)}) VALUES (?{", ?" * len(_COLUMNS)})
              ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS)},
              substitute_id = iif(course_id = excluded.course_id, substitute_id, NULL)"""


def _state(booking: Line | Known) -> tuple[int, int, int, int, bool]:
    return booking.course_id, booking.hall_id, booking.starts_at, booking.ends_at, booking.cancelled


def _distinct(entries: list[Entry]) -> list[Entry]:
    """Exports repeat a lecture, for each of its lecturers or degree programmes."""
    distinct: dict[object, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.cancelled):
        key = folded(entry.title) or entry.uid, folded(entry.hall), entry.starts_at
        first = distinct.setdefault(key, entry)
        if not set(entry.lecturers) <= set(first.lecturers):
            distinct[key] = replace(first, lecturers=(*first.lecturers, *entry.lecturers))
    return list(distinct.values())


def _known(db: Database) -> list[Known]:
    courses = db.execute("SELECT id, title, imported_as FROM courses")
    titles = {course_id: imported_as or folded(title) for course_id, title, imported_as in courses}
    sql = """SELECT id, course_id, hall_id, starts_at, ends_at, cancelled, edited,
             EXISTS (SELECT 1 FROM lectures l WHERE l.booking_id = b.id), import_id,
             ifnull(imported_hall_id, hall_id), ifnull(imported_start, starts_at), uid, occurrence
             FROM bookings b"""
    return [Known(row[0], Slot(titles[row[1]], *row[9:]), *row[1:9]) for row in db.execute(sql)]
