"""Cutting a passage from everything that holds it. The record of a cut has no text."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlite_utils import Database

from app.archive.store import replace_lines
from app.context import db, now
from app.database import fetch_all, scrub
from app.editing import flags, remarks
from app.editing.changes import announce
from app.editing.lines import Lines, is_cut
from app.i18n import _
from app.live.kept import kept_lines
from app.live.recordings import Recordings
from app.live.service import live
from engine.caption import Caption
from engine.errors import AudimaxError

MARGIN_S = 1.0
"""A word's time is an estimate, so this much of the pause on either side is silenced too."""


class Cut(Struct, frozen=True):
    lecture_id: int
    first_line: int
    last_line: int
    start_s: float
    end_s: float
    cut_at: float


def cut_of_lines(lines: Lines, first: int, last: int) -> Cut:
    spoken = lines.read(languages=())
    chosen = [line for line in spoken if first <= line.id <= last]
    if not chosen:
        raise AudimaxError(_("There are no finished lines in this passage."))
    return _around(lines, spoken, chosen, chosen[0].start, chosen[-1].end)


def cut_of_time(lines: Lines, start_s: float, end_s: float) -> Cut:
    """It takes each line that reaches into the span as a whole."""
    if end_s <= start_s:
        raise AudimaxError(_("The passage must end after it begins."))
    spoken = lines.read(languages=())
    session = live().session(lines.lecture.id)
    growing = not lines.lecture.transcribed or (session and not session.wrapped_up)
    if growing and end_s > max((line.end for line in spoken), default=0):
        raise AudimaxError(_("The end of this passage has not been captioned yet. Try again in a moment."))
    if chosen := [line for line in spoken if line.start < end_s and line.end > start_s]:
        return _around(lines, spoken, chosen, start_s, end_s)
    if not live().recordings.has(lines.lecture.id):
        raise AudimaxError(_("There is neither text nor audio in this passage."))
    return Cut(lines.lecture.id, 0, -1, start_s, end_s, now())


def make_cut(lines: Lines, cut: Cut) -> None:
    """On a running server. The audio comes first, since that step can be refused."""
    live().recordings.silence(cut.lecture_id, cut.start_s, cut.end_s)
    _cut_from_database(db(), cut)
    if not lines.lecture.keep_text:
        flags.forget_suggestions(remarks.unkept(), cut.lecture_id, cut.first_line, cut.last_line)
        scrub(remarks.unkept())
    logged = live().log.between(cut.lecture_id, cut.first_line, cut.last_line + 1)
    lines.revise_log(*_emptied([line for line in logged if not line.source]))
    announce(lines, ())


def recorded_cuts(db: Database, lecture_id: int | None = None) -> list[Cut]:
    """Oldest first."""
    where, parameters = ("", []) if lecture_id is None else ("WHERE lecture_id = ?", [lecture_id])
    return fetch_all(db, Cut, f"SELECT * FROM cuts {where} ORDER BY id", parameters)


def apply_cut(db: Database, data: Path, cut: Cut) -> None:
    """Make a recorded cut again in a data folder that no server uses, `db` being its main database.

    It does nothing where the lecture is missing, and nothing more when it is repeated.
    """
    if db.execute("SELECT 1 FROM lectures WHERE id = ?", [cut.lecture_id]).fetchone():
        Recordings(data).silence_offline(cut.lecture_id, cut.start_s, cut.end_s)
        _cut_from_database(db, cut)


def _cut_from_database(db: Database, cut: Cut) -> None:
    with db.atomic():
        db["cuts"].insert(asdict(cut), ignore=True)  # type: ignore[union-attr]
        sql = "DELETE FROM flags WHERE lecture_id = ? AND line_id BETWEEN ? AND ?"
        db.execute(sql, [cut.lecture_id, cut.first_line, cut.last_line])
        flags.forget_suggestions(db, cut.lecture_id, cut.first_line, cut.last_line)
    ids = range(cut.first_line, cut.last_line + 1)
    spoken = kept_lines(db, cut.lecture_id, ids, languages=(), words=False)
    if not replace_lines(db, cut.lecture_id, _emptied(spoken), by="person"):
        scrub(db)  # else the archive has done so


def _emptied(spoken: Sequence[Caption]) -> list[Caption]:
    return [replace(line, text="", machine=None, words=(), mark=None) for line in spoken if not is_cut(line)]


def _around(
    lines: Lines, spoken: Sequence[Caption], chosen: list[Caption], start_s: float, end_s: float
) -> Cut:
    first, last = chosen[0].id, chosen[-1].id
    begins, ends = min(line.start for line in chosen), max(line.end for line in chosen)
    before = max((line.end for line in spoken if line.id < first), default=0.0)
    after = min((line.start for line in spoken if line.id > last), default=ends + MARGIN_S)
    start_s = min(start_s, begins, max(before, begins - MARGIN_S))
    end_s = max(end_s, ends, min(after, ends + MARGIN_S))
    return Cut(lines.lecture.id, first, last, start_s, end_s, now())
