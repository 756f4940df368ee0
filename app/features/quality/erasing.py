"""Rating items are copies of lines, and scores come from them, so both go with their text."""

from app.core.context import db
from app.lectures.events import Erased, LinesReplaced, Part


def follow_erasure(erased: Erased) -> None:
    if Part.TEXT in erased.parts:
        for table in ("rating_permissions", "lecture_scores"):
            db().execute(f"DELETE FROM {table} WHERE lecture_id = ?", [erased.lecture.id])


def follow_replacement(replaced: LinesReplaced) -> None:
    """A correction of the spoken words counts like a cut, since it may be there to remove a name."""
    rows = [(replaced.lecture.id, line.id, line.text) for line in replaced.lines if not line.source]
    with db().atomic():
        db().conn.executemany(
            "DELETE FROM rating_items WHERE lecture_id = ? AND line = ? AND source != ?", rows
        )
