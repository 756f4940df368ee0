"""Corrections and cuts for what the live log no longer serves: a page left open, and students' notes."""

from collections.abc import Collection
from typing import Any

from app.context import db
from app.editing.lines import Lines
from app.live.service import live


def changes(lines: Lines, ids: Collection[int] | None = None) -> dict[str, Any]:
    """Every cut, and in every language the lines with these `ids`, or else all that a person corrected."""
    lecture_id = lines.lecture.id
    if ids is None and lines.archived:
        sql = "SELECT id FROM kept_lines WHERE lecture_id = ? AND machine IS NOT NULL"
        ids = {line_id for (line_id,) in db().execute(sql, [lecture_id])}
    elif ids is None:
        ids = {line.id for line in lines.read() if line.machine is not None}
    cuts = db().execute("SELECT first_line, last_line FROM cuts WHERE lecture_id = ?", [lecture_id])
    return {
        "lecture": lecture_id,
        "archived": lines.archived,
        "cuts": cuts.fetchall(),
        "captions": [
            {"id": line.id, "lang": line.lang, "source": line.source, "text": line.text}
            for line in lines.read(ids)
        ],
    }


def announce(lines: Lines, ids: Collection[int]) -> None:
    live().audience.send(lines.lecture.course_id, "edited", changes(lines, ids))
