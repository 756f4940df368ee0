"""The text that a lecturer chose to keep. All writes go through `change_lines`, which search follows."""

import json
from collections.abc import Callable, Collection, Iterable
from typing import Any

import gevent
import msgspec
from msgspec.structs import asdict, replace
from sqlite_utils import Database

from app.archive import index
from app.database import scrub
from app.live.lectures import get_lecture
from engine.caption import Caption, Word

_WORDS = msgspec.json.Decoder(tuple[Word, ...])
_PLAIN = ("id", "lang", "source", "text", "start", "end", "mark", "revision", "machine", "cut")
_COLUMNS = ", ".join(_PLAIN)
_AMONG = "id IN (SELECT value FROM json_each(?))"


class KeptLine(Caption, frozen=True, kw_only=True, omit_defaults=True):
    """Its `words` are the machine's, also where a person has corrected the text."""

    cut: bool = False

    @property
    def corrected(self) -> bool:
        return self.machine is not None


Versions = dict[str, KeptLine]
"""One line: the words as spoken under `SPOKEN`, and each translation under its language."""
SPOKEN = ""


def track(line: Caption) -> str:
    return line.lang if line.source else SPOKEN


def as_kept(line: Caption, **changes: Any) -> KeptLine:
    return replace(KeptLine(**asdict(line)), final=True, stable=len(line.text), **changes)


def kept_lines(
    db: Database,
    lecture_id: int,
    ids: Collection[int] | None = None,
    *,
    languages: Collection[str] | None = None,
    words: bool = True,
) -> list[KeptLine]:
    """In reading order, each spoken line before its translations: those into `languages`, or all."""
    sql = f"SELECT {_COLUMNS}, {'words' if words else 'NULL'} FROM kept_lines WHERE lecture_id = ?"
    parameters: list[object] = [lecture_id]
    if ids is not None:
        sql += f" AND {_AMONG}"
        parameters.append(json.dumps(list(ids)))
    if languages is not None:
        sql += " AND (source IS NULL OR lang IN (SELECT value FROM json_each(?)))"
        parameters.append(json.dumps(list(languages)))
    rows = db.execute(f"{sql} ORDER BY id, source IS NOT NULL, lang", parameters)
    return [
        KeptLine(
            id=line_id,
            lang=lang,
            source=source,
            text=text,
            stable=len(text),
            final=True,
            start=start,
            end=end,
            mark=mark,
            revision=revision,
            machine=machine,
            cut=bool(cut),
            words=_WORDS.decode(timed) if timed else (),
        )
        for line_id, lang, source, text, start, end, mark, revision, machine, cut, timed in rows
    ]


def changed_since(db: Database, lecture_id: int, version: int) -> list[int]:
    sql = "SELECT DISTINCT id FROM kept_lines WHERE lecture_id = ? AND version > ?"
    return [line_id for (line_id,) in db.execute(sql, [lecture_id, version])]


def keep_lines(db: Database, lecture_id: int, lines: Iterable[Caption]) -> None:
    """Add what is not kept yet. Lines that are kept already, or were cut, stay as they are.

    A translation is added only if its spoken line comes with it and still has the kept text, so that
    none outlives a correction or a cut. A revised line with no text was cut while it was live.
    """

    def add(versions: Versions, given: list[Caption]) -> None:
        spoken = next((line for line in given if not line.source), None)
        if spoken is None or not (spoken.text or spoken.mark or spoken.revision):
            return
        kept = versions.setdefault(SPOKEN, as_kept(spoken, cut=not (spoken.text or spoken.mark)))
        for line in given:
            if line.source and line.text and kept.text and kept.text == spoken.text:
                timing = {"start": kept.start, "end": kept.end, "revision": max(line.revision, kept.revision)}
                versions.setdefault(line.lang, as_kept(line, **timing))

    change_lines(db, lecture_id, lines, add)


def change_lines(
    db: Database,
    lecture_id: int,
    lines: Iterable[Caption],
    rule: Callable[[Versions, list[Caption]], None],
) -> list[KeptLine]:
    """For each id in `lines`, `rule` alters what is kept of that line. Returns the rows that were written.

    It does nothing where the lecture is gone or its text is not kept.
    """
    given: dict[int, list[Caption]] = {}
    for line in lines:
        given.setdefault(line.id, []).append(line)
    with db.atomic():
        lecture = get_lecture(db, lecture_id)
        if not (lecture and lecture.keep_text):
            return []
        before: dict[int, Versions] = {line_id: {} for line_id in given}
        for kept in kept_lines(db, lecture_id, given):
            before[kept.id][track(kept)] = kept
        after = {}
        for line_id, old in before.items():
            rule(new := dict(old), given[line_id])
            if new != old:
                after[line_id] = new
        if after:
            _write(db, lecture_id, after)
            index.follow(db, lecture, _texts({each: before[each] for each in after}), _texts(after))
    return [row for each, new in after.items() for key, row in new.items() if row != before[each].get(key)]


def delete_lines(db: Database, lecture_ids: Iterable[int]) -> None:
    """One lecture at a time, with captions in between: call it outside transactions."""
    for number, lecture_id in enumerate(lecture_ids):
        if number:
            gevent.sleep(0.001)
        with db.atomic():
            db.execute("DELETE FROM kept_lines WHERE lecture_id = ?", [lecture_id])
            index.forget(db, lecture_id)
    scrub(db)


def delete_unkept_lines(db: Database) -> None:
    """Those of lectures that are no longer kept, also where a deletion was interrupted."""
    sql = """SELECT id FROM lectures l
             WHERE NOT keep_text AND EXISTS (SELECT 1 FROM kept_lines WHERE lecture_id = l.id)"""
    if lecture_ids := [lecture_id for (lecture_id,) in db.execute(sql)]:
        delete_lines(db, lecture_ids)


def _write(db: Database, lecture_id: int, lines: dict[int, Versions]) -> None:
    sql = "UPDATE lectures SET version = version + 1 WHERE id = ? RETURNING version"
    [(version,)] = db.execute(sql, [lecture_id]).fetchall()
    db.execute(
        f"DELETE FROM kept_lines WHERE lecture_id = ? AND {_AMONG}", [lecture_id, json.dumps([*lines])]
    )
    values = ", ?" * len(_PLAIN)
    db.conn.executemany(
        f"INSERT INTO kept_lines (lecture_id, version, words, {_COLUMNS}) VALUES (?, ?, ?{values})",
        (
            (lecture_id, version, msgspec.json.encode(row.words).decode(), *(getattr(row, n) for n in _PLAIN))
            for versions in lines.values()
            for row in versions.values()
        ),
    )


def _texts(lines: dict[int, Versions]) -> dict[int, str]:
    return {each: "\n".join(row.text for row in versions.values()) for each, versions in lines.items()}
