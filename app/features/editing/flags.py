"""Lines that readers say are wrong, and what they suggest instead. Nothing here tells who."""

from collections import defaultdict
from typing import Any, Literal

from sqlite_utils import Database

from app.core.context import db
from app.core.database import insert, scrub
from app.core.i18n import _
from app.features.editing.remarks import suggestions_home
from app.lectures.events import PassageCut
from app.lectures.lines import Lines
from app.lectures.records import Lecture
from engine.caption import Caption
from engine.errors import AudimaxError

State = Literal["open", "corrected", "dismissed"]

MOST_FOR_A_LINE = 20
MOST_FOR_A_LECTURE = 2000
_LINE = "lecture_id = ? AND line_id = ? AND lang = ?"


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


def follow_cut(event: PassageCut) -> None:
    cut, home = event.cut, suggestions_home(event.lecture)
    where, values = (
        "lecture_id = ? AND line_id BETWEEN ? AND ?",
        [cut.lecture_id, cut.first_line, cut.last_line],
    )
    db().execute(f"DELETE FROM flags WHERE {where}", values)
    home.execute(f"DELETE FROM suggestions WHERE {where}", values)
    if home is not db():
        scrub(home)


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


def _suggestions(home: Database, lecture_id: int) -> defaultdict[tuple[int, str], list[dict[str, Any]]]:
    by_line = defaultdict(list)
    sql = "SELECT line_id, lang, text, count FROM suggestions WHERE lecture_id = ? ORDER BY count DESC, id"
    for line_id, lang, text, count in home.execute(sql, [lecture_id]):
        by_line[line_id, lang].append({"text": text, "count": count})
    return by_line
