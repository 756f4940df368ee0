"""Rating items are copies of lines, and scores come from them, so both go with their text."""

from app.core.context import db
from app.core.database import scrub
from app.lectures.events import Erased, LinesReplaced, Part, PassageCut

_DERIVED = ("rating_permissions", "lecture_scores")
"""A permission takes its lecture's items with it."""


def follow_erasure(erased: Erased) -> None:
    for table in _DERIVED if Part.TEXT in erased.parts else ():
        db().execute(f"DELETE FROM {table} WHERE lecture_id = ?", [erased.lecture.id])


def follow_cut(event: PassageCut) -> None:
    """At once, while the lines of a long cut are still being emptied."""
    sql = "DELETE FROM rating_items WHERE lecture_id = ? AND line BETWEEN ? AND ?"
    db().execute(sql, [event.lecture.id, event.cut.first_line, event.cut.last_line])


def follow_replacement(replaced: LinesReplaced) -> None:
    """A correction of the spoken words counts like a cut, since it may be there to remove a name."""
    rows = [(replaced.lecture.id, line.id, line.text) for line in replaced.lines if not line.source]
    with db().atomic():
        db().conn.executemany(
            "DELETE FROM rating_items WHERE lecture_id = ? AND line = ? AND source != ?", rows
        )


def catch_up() -> None:
    """At the start: a crash may have come between a change and its event, and a restore sends no events."""
    unkept = "NOT (SELECT keep_text FROM lectures WHERE id = lecture_id)"
    outdated = """DELETE FROM rating_items AS item WHERE lecture_id IS NOT NULL AND EXISTS (
                      SELECT 1 FROM kept_lines k WHERE k.lecture_id = item.lecture_id AND k.id = item.line
                      AND k.source IS NULL AND (k.cut OR k.machine IS NOT NULL) AND k.text != item.source)"""
    statements = [f"DELETE FROM {table} WHERE {unkept}" for table in _DERIVED] + [outdated]
    if sum(db().execute(sql).rowcount for sql in statements):
        scrub(db())
