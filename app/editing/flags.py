"""Lines that readers say are wrong, and what they suggest instead. Nothing here tells who."""

from collections import defaultdict
from typing import Any, Literal

from msgspec import Struct
from sqlite_utils import Database

from app.context import db
from app.database import fetch_all, insert
from app.editing.lines import Lines
from app.editing.remarks import suggestions_home
from app.i18n import _
from app.live.lectures import Lecture
from engine.caption import Caption
from engine.errors import AudimaxError

State = Literal["open", "corrected", "dismissed"]

MOST_FOR_A_LINE = 20
MOST_FOR_A_LECTURE = 2000
_LINE = "lecture_id = ? AND line_id = ? AND lang = ?"


class FlaggedLine(Struct):
    course_id: int
    course_title: str
    lecture_id: int
    started_at: float
    line_id: int
    lang: str
    source: str | None
    flags: int
    state: State
    text: str | None
    """As it is now. None where the lecture's text is not in the archive."""
    suggestions: list[str] = []
    """Those that the lecturer has not yet decided on."""


def flag(lecture: Lecture, line: Caption, count: int) -> None:
    """`count` is 0 for a reader who was counted already. A line that was settled is open again."""
    sql = """INSERT INTO flags (lecture_id, line_id, lang, source) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET count = iif(state = 'open', count + ?5, 1), state = 'open'"""
    db().execute(sql, [lecture.id, line.id, line.lang, line.source, count])


def suggest(lecture: Lecture, line: Caption, text: str, count: int) -> None:
    if text == line.text:
        raise AudimaxError(_("This is what the line says already."))
    home, key = suggestions_home(lecture), [lecture.id, line.id, line.lang]
    sql = f"UPDATE suggestions SET count = count + ? WHERE {_LINE} AND text = ?"
    if home.execute(sql, [count, *key, text]).rowcount:
        return
    sql = "SELECT count(*), total(line_id = ?2 AND lang = ?3) FROM suggestions WHERE lecture_id = ?1"
    [(in_lecture, for_line)] = home.execute(sql, key)
    if for_line >= MOST_FOR_A_LINE or in_lecture >= MOST_FOR_A_LECTURE:
        raise AudimaxError(_("The lecturer has too many suggestions waiting to take another."))
    insert(home, "suggestions", lecture_id=lecture.id, line_id=line.id, lang=line.lang, text=text)


def settle(lecture: Lecture, line_id: int, lang: str, state: State) -> None:
    key = [lecture.id, line_id, lang]
    db().execute(f"UPDATE flags SET state = ? WHERE {_LINE} AND state = 'open'", [state, *key])
    suggestions_home(lecture).execute(f"DELETE FROM suggestions WHERE {_LINE}", key)


def forget_suggestions(home: Database, lecture_id: int, first: int, last: int) -> None:
    sql = "DELETE FROM suggestions WHERE lecture_id = ? AND line_id BETWEEN ? AND ?"
    home.execute(sql, [lecture_id, first, last])


def open_count(lecture_id: int) -> int:
    """Of lines, whatever their languages."""
    sql = "SELECT count(DISTINCT line_id) FROM flags WHERE lecture_id = ? AND state = 'open'"
    return int(db().execute(sql, [lecture_id]).fetchone()[0])


def stamp(lecture: Lecture) -> str:
    """Changes when `open_flags` does, and costs far less."""
    flagged = "SELECT count(*), total(count * id) FROM flags WHERE lecture_id = ? AND state = 'open'"
    suggested = "SELECT max(id), total(count) FROM suggestions WHERE lecture_id = ?"
    homes = ((db(), flagged), (suggestions_home(lecture), suggested))
    return "/".join(str(value) for home, sql in homes for value in home.execute(sql, [lecture.id]).fetchone())


def open_flags(lines: Lines) -> list[dict[str, Any]]:
    """Each with the line's text in the flagged language, and its suggestions, the most frequent first."""
    lecture = lines.lecture
    sql = "SELECT line_id, lang, source, count FROM flags WHERE lecture_id = ? AND state = 'open'"
    found = list(db().query(f"{sql} ORDER BY line_id, source IS NOT NULL, lang", [lecture.id]))
    flagged = lines.read({row["line_id"] for row in found}, {row["lang"] for row in found})
    texts = {(line.id, line.lang): line.text for line in flagged}
    suggested = _suggestions(suggestions_home(lecture), lecture.id)
    return [
        row | {"text": texts.get(key := (row["line_id"], row["lang"]), ""), "suggestions": suggested[key]}
        for row in found
    ]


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
        sql = f"SELECT text FROM suggestions WHERE {_LINE} ORDER BY count DESC, id"
        line.suggestions = [text for (text,) in db.execute(sql, [line.lecture_id, line.line_id, line.lang])]
    return found


def _suggestions(home: Database, lecture_id: int) -> defaultdict[tuple[int, str], list[dict[str, Any]]]:
    by_line = defaultdict(list)
    sql = "SELECT line_id, lang, text, count FROM suggestions WHERE lecture_id = ? ORDER BY count DESC, id"
    for line_id, lang, text, count in home.execute(sql, [lecture_id]):
        by_line[line_id, lang].append({"text": text, "count": count})
    return by_line
