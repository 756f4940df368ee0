"""The text that a lecturer chose to keep."""

from collections.abc import Iterable

import msgspec
from sqlite_utils import Database

from app.database import scrub
from engine.caption import Caption, Word


def keep_lines(db: Database, lecture_id: int, lines: Iterable[Caption]) -> None:
    """Lines that are kept already stay as they are."""
    rows = (
        (
            lecture_id,
            c.id,
            c.lang,
            c.source,
            c.text,
            c.start,
            c.end,
            c.mark,
            msgspec.json.encode(c.words).decode(),
        )
        for c in lines
        if c.text or c.mark
    )
    with db.atomic():
        db.conn.executemany(
            """INSERT OR IGNORE INTO kept_lines (lecture_id, id, lang, source, text, start, end, mark, words)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            rows,
        )


def kept_lines(db: Database, lecture_id: int) -> list[Caption]:
    """In reading order, each spoken line before its translations."""
    sql = "SELECT * FROM kept_lines WHERE lecture_id = ? ORDER BY id, source IS NOT NULL, lang"
    return [
        Caption(
            **{name: row[name] for name in ("id", "lang", "source", "text", "start", "end", "mark")},
            stable=len(row["text"]),
            final=True,
            words=msgspec.json.decode(row["words"], type=tuple[Word, ...]),
        )
        for row in db.query(sql, [lecture_id])
    ]


def delete_lines(db: Database, lecture_ids: Iterable[int]) -> None:
    with db.atomic():
        db.conn.executemany("DELETE FROM kept_lines WHERE lecture_id = ?", ([each] for each in lecture_ids))
    scrub(db)
