"""Visits and archive use on their way from a closed lecture to the totals of a closed week."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from app.core.context import let_captions_pass, off_loop
from app.core.database import insert
from app.features.study import totals
from app.features.study.sums import Sums, collected, in_blocks
from app.features.study.terms import day_of, monday_of, term_of
from app.features.study.visits import Cell, OpenLecture
from app.features.study.withholding import Label, Labels, blocks_of
from app.lectures.records import get_lecture

PLACE = ("spoken", "setup", "course", "hall", "lecture")
READING = ("spoken", "lang", "view")
"""The spoken language leads both cuts, since it is what readers of the transcript read."""


class ArchiveUse(NamedTuple):
    day: date
    course_id: int | None
    use: str
    format: str | None


class LectureVisits(Struct, array_like=True):
    place: tuple[str, str, int, int | None, int]
    cells: list[Cell]


def close_lecture(db: Database, lecture: OpenLecture) -> None:
    sql = "SELECT 1 FROM lecture_records WHERE lecture_id = ?"
    if not get_lecture(db, lecture.lecture_id) or db.execute(sql, [lecture.lecture_id]).fetchone():
        return
    day, (peak, curve) = day_of(lecture.started_at), lecture.readers()
    place = lecture.lang, lecture.conditions.setup, lecture.course_id, lecture.hall_id, lecture.lecture_id
    with db.atomic():
        term_id = term_of(db, day).id
        insert(
            db,
            "lecture_records",
            lecture_id=lecture.lecture_id,
            term_id=term_id,
            conditions=msgspec.json.encode(lecture.conditions, order="sorted").decode(),
            peak=peak,
            curve=msgspec.json.encode(curve).decode(),
        )
        if lecture.visits:
            cells = msgspec.json.encode(LectureVisits(place, lecture.cells())).decode()
            week = monday_of(day).isoformat()
            insert(db, "waiting_visits", term_id=term_id, week=week, course_id=lecture.course_id, cells=cells)


def note_archive_use(db: Database, counts: Mapping[ArchiveUse, int]) -> None:
    same = "term_id = ?1 AND week = ?2 AND course_id IS ?3 AND use = ?4 AND format IS ?5"
    with db.atomic():
        for (day, *kind), n in counts.items():
            row = [term_of(db, day).id, monday_of(day).isoformat(), *kind, n]
            if not db.execute(f"UPDATE waiting_archive_use SET n = n + ?6 WHERE {same}", row).rowcount:
                db.execute(
                    """INSERT INTO waiting_archive_use SELECT ?1, ?2, ?3, ?4, ?5, ?6
                       WHERE ?3 IS NULL OR ?3 IN (SELECT id FROM courses)""",
                    row,
                )


def close_weeks(db: Database, open_term_id: int, open_week: date) -> None:
    """Every week but the open one. A week in which a term starts closes in two parts."""
    sql = "SELECT term_id, week FROM waiting_visits UNION SELECT term_id, week FROM waiting_archive_use"
    for term_id, week in db.execute(sql).fetchall():
        if term_id != open_term_id or week < open_week.isoformat():
            with totals.release_lock:
                _close_week(db, term_id, week)


def _close_week(db: Database, term_id: int, week: str) -> None:
    where, period = "WHERE term_id = ? AND week = ?", [term_id, week]
    visits = db.execute(f"SELECT cells FROM waiting_visits {where}", period).fetchall()
    uses = db.execute(f"SELECT use, course_id, format, n FROM waiting_archive_use {where}", period).fetchall()

    def released() -> list[bytes]:
        release = totals.Release()
        _release_visits(
            release, week, [msgspec.json.decode(cells, type=LectureVisits) for (cells,) in visits]
        )
        _release_archive_use(release, uses)
        return release.batches()

    batches = off_loop(released)
    with db.atomic():
        totals.queue(db, term_id, batches)
        for table in ("waiting_visits", "waiting_archive_use"):
            db.execute(f"DELETE FROM {table} {where}", period)
    let_captions_pass()
    totals.add_queued(db)


def _release_visits(release: totals.Release, week: str, lectures: Sequence[LectureVisits]) -> None:
    places: dict[Label, Labels] = {lecture.place[-1]: lecture.place for lecture in lectures}
    by_place = [(lecture.place, cell) for lecture in lectures for cell in lecture.cells]
    for topic, blocks in _usage_blocks(by_place):
        # A lecture that is shown tells its course and hall anyway.
        named = collected((places.get(labels[-1], labels), sums) for labels, sums in blocks.items())
        release.add(topic, PLACE, named, week=week)
    by_reading = [((place[0], cell.lang, cell.view), cell) for place, cell in by_place]
    for topic, blocks in _usage_blocks(by_reading):
        release.add(topic, READING, blocks, week=week, further_cut=True)
    stayed = [cell for _place, cell in by_place if cell.stay_band]
    stays = (((cell.stay_band,), Sums(cell.n)) for cell in stayed)
    delays = (((cell.delay_band,), Sums(cell.n)) for cell in stayed if cell.delay_band is not None)
    release.add("stay_band", ("stay_band",), in_blocks(stays))
    release.add("delay_band", ("delay_band",), in_blocks(delays))


def _usage_blocks(cells: Sequence[tuple[Labels, Cell]]) -> Iterator[tuple[str, dict[Labels, Sums]]]:
    yield totals.SHORT_VISITS, in_blocks((labels, Sums(c.n)) for labels, c in cells if not c.stay_band)
    stayed = [(labels, cell) for labels, cell in cells if cell.stay_band]
    stays = collected((labels, Sums(c.n, c.visible_s, hidden=c.hidden_s)) for labels, c in stayed)
    block_of = blocks_of({labels: sums.n for labels, sums in stays.items()})
    yield totals.VISITS, collected((block, stays[labels]) for labels, block in block_of.items())
    # Not every visit has a delay. Blocks are joined further for it, and never cut anew.
    timed = ((labels, cell) for labels, cell in stayed if block_of and cell.delay_band is not None)
    yield totals.DELAY, in_blocks((block_of[labels], Sums(cell.n, cell.delay)) for labels, cell in timed)


def _release_archive_use(release: totals.Release, rows: Sequence[tuple[str, int, str, int]]) -> None:
    for use in {row[0] for row in rows}:
        cells = (
            ((course_id, file_format), Sums(n)) for each, course_id, file_format, n in rows if each == use
        )
        release.add(f"{totals.ARCHIVE}:{use}", ("course", "format"), in_blocks(cells))
