"""The text that a lecturer chose to keep. All writes go through `change_lines`, which search follows."""

import json
from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal

import msgspec
from msgspec.structs import asdict, replace
from sqlite_utils import Database

from app.core.context import let_captions_pass
from app.core.database import fetch_all
from app.lectures import search_index
from app.lectures.records import Lecture, get_lecture
from engine.caption import Caption, Word
from engine.passages import partners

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


LINES_AT_ONCE = 100
"""So many are written between two turns of the captions."""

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


def replace_lines(
    db: Database, lecture_id: int, lines: Iterable[Caption], by: Literal["person", "machine"]
) -> list[KeptLine]:
    """Replace lines, or add them where their id is new. Returns the rows that changed.

    A spoken line with new text loses its translations, which are made anew when somebody reads them.
    So does the other half of its sentence, whose translation may hold some of its words.
    Only where the machine has heard it better does a person's translation stay.
    A person's text keeps the machine's beside it, and the machine never replaces it. A person's
    empty spoken line is a cut, which nothing undoes; their empty translation drops that translation.
    """
    lines = list(lines)
    halves = _other_halves(db, lecture_id, [line for line in lines if not line.source])

    def rule(versions: Versions, given: list[Caption]) -> None:
        if given[0].id in halves:
            for lang in [lang for lang, line in versions.items() if line.source and not line.corrected]:
                del versions[lang]
        for line in sorted(given, key=track):
            if line is not halves.get(line.id):
                _replace(versions, line, by == "person")

    return change_lines(db, lecture_id, [*lines, *halves.values()], rule)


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
            search_index.follow(db, lecture, _texts({each: before[each] for each in after}), _texts(after))
    return [row for each, new in after.items() for key, row in new.items() if row != before[each].get(key)]


def delete_lines(db: Database, lecture_id: int) -> None:
    """A little at a time, with captions in between: call it outside transactions."""
    search_index.forget(db, lecture_id)
    some = "SELECT rowid FROM kept_lines WHERE lecture_id = ? LIMIT ?"
    while db.execute(
        f"DELETE FROM kept_lines WHERE rowid IN ({some})", [lecture_id, 5 * LINES_AT_ONCE]
    ).rowcount:
        let_captions_pass()


def retire_cut_lines(db: Database, lecture_id: int) -> None:
    """For a recording that is transcribed anew. Their ids stay taken, but they stand for no passage."""
    sql = "UPDATE kept_lines SET start = 0, end = 0, revision = 0 WHERE lecture_id = ? AND cut AND revision"
    db.execute(sql, [lecture_id])


def with_unkept_lines(db: Database) -> list[Lecture]:
    sql = """SELECT * FROM lectures l
             WHERE NOT keep_text AND EXISTS (SELECT 1 FROM kept_lines WHERE lecture_id = l.id)"""
    return fetch_all(db, Lecture, sql)


def _other_halves(db: Database, lecture_id: int, spoken: list[Caption]) -> dict[int, KeptLine]:
    near = {line.id + step for line in spoken for step in (-1, 0, 1)}
    old = {line.id: line for line in kept_lines(db, lecture_id, near, languages=(), words=False)}
    changed = [line.id for line in spoken if line.id in old and old[line.id].text != line.text]
    return {each: old[each] for line_id in changed for each in partners(line_id, old.get) if each in old}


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


def _replace(versions: Versions, line: Caption, by_person: bool) -> None:
    spoken, old = versions.get(SPOKEN), versions.get(track(line))
    if (spoken and spoken.cut) or (old and old.corrected and not by_person):
        return
    revision = max(line.revision, old.revision + 1 if old else int(by_person))
    if line.source and not (line.text and spoken and spoken.text):
        versions.pop(line.lang, None)
        return
    if by_person and not line.text:
        versions.clear()
        versions[SPOKEN] = as_kept(line, revision=revision, words=(), mark=None, machine=None, cut=True)
        return
    new = as_kept(line, revision=revision, machine=None, mark=None if line.text else line.mark)
    if by_person:
        machine = "" if old is None else old.machine if old.corrected else old.text
        new = replace(
            new,
            machine=None if machine == line.text else machine,
            words=old.words if old else (),
        )
    if old and replace(new, revision=old.revision) == old:
        return
    versions[track(line)] = new
    if not line.source:
        for lang in versions.keys() - {SPOKEN}:
            if old and old.text != new.text and (by_person or not versions[lang].corrected):
                del versions[lang]
            else:
                versions[lang] = replace(versions[lang], start=new.start, end=new.end)
