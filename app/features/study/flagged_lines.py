"""The lines that readers have said are wrong."""

from msgspec import Struct
from sqlite_utils import Database

from app.core.database import fetch_all


class FlaggedLine(Struct):
    course_id: int
    course_title: str
    lecture_id: int
    started_at: float
    line_id: int
    lang: str
    source: str | None
    flags: int
    state: str
    text: str | None
    """As it is now. None where the lecture's text is not in the archive."""
    suggestions: list[str] = []
    """Those that the lecturer has not yet decided on."""


def flagged_lines(db: Database, since: float, until: float, limit: int = 200) -> list[FlaggedLine]:
    """Of the lectures that started in this time, the most flagged first."""
    sql = """SELECT f.*, f.count AS flags, k.text FROM (
                 SELECT f.*, l.course_id, c.title AS course_title, l.started_at FROM flags f
                 JOIN lectures l ON l.id = f.lecture_id JOIN courses c ON c.id = l.course_id
                 WHERE l.started_at >= ? AND l.started_at < ? ORDER BY f.count DESC, f.id DESC LIMIT ?
             ) f LEFT JOIN kept_lines k ON (k.lecture_id, k.id, k.lang) = (f.lecture_id, f.line_id, f.lang)
             ORDER BY f.count DESC, f.id DESC"""
    found = fetch_all(db, FlaggedLine, sql, [since, until, limit])
    for line in found:
        sql = "SELECT text FROM suggestions WHERE lecture_id = ? AND line_id = ? AND lang = ? "
        sql += "ORDER BY count DESC, id"
        line.suggestions = [text for (text,) in db.execute(sql, [line.lecture_id, line.line_id, line.lang])]
    return found
