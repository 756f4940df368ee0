"""The glossaries in the database."""

import json
import sqlite3
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from app.campus.terms.limits import LONGEST_TERM, MOST_TERMS
from app.core.events import Event
from app.core.i18n import _
from app.core.typed import typed_line
from engine.errors import AudimaxError
from engine.glossary import Glossary, Term, spellings

STARTER_FILE = Path(__file__).with_name("starter.txt")
_COLUMNS = "text, key, lang, translations, keep"


class GlossaryChanged(Event, frozen=True):
    course_id: int


class Entry(Struct, frozen=True, gc=False):
    id: int
    term: Term
    found_in: str | None


def entries(db: Database, course_id: int) -> list[Entry]:
    """What the lecturer wrote comes first, then the newest file's terms, the most telling of them first."""
    return _entries(db, "course_id = ?", course_id)


def get_entry(db: Database, course_id: int, term_id: int) -> Entry | None:
    return next(iter(_entries(db, "course_id = ? AND id = ?", course_id, term_id)), None)


def _entries(db: Database, condition: str, *parameters: object) -> list[Entry]:
    sql = f"""SELECT id, text, lang, translations, keep, found_in FROM terms WHERE {condition}
              ORDER BY found_in IS NOT NULL, id DESC"""
    return [
        Entry(row_id, Term(text, lang, msgspec.json.decode(translations), bool(keep)), found_in)
        for row_id, text, lang, translations, keep, found_in in db.execute(sql, parameters)
    ]


def course_glossary(db: Database, course_id: int) -> Glossary:
    own = [entry.term for entry in entries(db, course_id)]
    if not uses_starter(db, course_id):
        return tuple(own)
    # Of two terms spelt alike the first counts. One merely found in slides must not hide the starter's.
    known = {_key(spelling) for term in starter() for spelling in spellings(term).values()}
    fixed = [term for term in own if term.translations or term.keep or _key(term.text) not in known]
    return (*fixed, *starter())


@cache
def starter() -> Glossary:
    lines = (line for line in STARTER_FILE.read_text("utf-8").splitlines() if line and line[0] != "#")
    return tuple(
        Term(german, "de", {"en": english}) for german, english in (line.split(" = ") for line in lines)
    )


def uses_starter(db: Database, course_id: int) -> bool:
    return bool(db.execute("SELECT 1 FROM starter_glossaries WHERE course_id = ?", [course_id]).fetchone())


def use_starter(db: Database, course_id: int, wanted: bool) -> None:
    on = "INSERT OR IGNORE INTO starter_glossaries VALUES (?)"
    db.execute(on if wanted else "DELETE FROM starter_glossaries WHERE course_id = ?", [course_id])


def typed_term(text: str, lang: str | None, translations: dict[str, str], keep: bool) -> Term:
    text = typed_line(text, _("Term"), LONGEST_TERM)
    if not any(map(str.isalnum, text)):
        raise AudimaxError(_("A term needs a letter or a digit."))
    fixed = {
        code: typed_line(translation, _("Translation"), LONGEST_TERM)
        for code, translation in translations.items()
        if translation.strip() and code != lang
    }
    return Term(text, lang, fixed, keep and not fixed)


def add(db: Database, course_id: int, terms: Iterable[Term], found_in: str | None = None) -> int:
    """Returns how many were new. Terms found in a file change none that is there; others are merged in."""
    given = [(_key(term.text), term) for term in reversed(list(terms))]
    keys = json.dumps([key for key, _term in given])
    stored = _entries(db, "course_id = ? AND key IN (SELECT value FROM json_each(?))", course_id, keys)
    known, changed = {_key(entry.term.text): entry.term for entry in stored}, dict[str, Term]()
    for key, term in given:
        if key not in known or found_in is None:
            known[key] = changed[key] = _merged(known[key], term) if key in known else term
    new = len(known) - len(stored)
    if new + db.table("terms").count_where("course_id = ?", [course_id]) > MOST_TERMS:
        raise AudimaxError(_("A glossary may have %(count)s terms at most.", count=MOST_TERMS))
    with db.atomic():
        db.conn.executemany(
            f"""INSERT INTO terms ({_COLUMNS}, course_id, found_in) VALUES (?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET ({_COLUMNS}, found_in) = (?1, ?2, ?3, ?4, ?5, NULL)""",
            ((*_values(term), course_id, found_in) for term in changed.values()),
        )
    return new


def _merged(old: Term, new: Term) -> Term:
    """A term has translations or is not translated, whichever was said last."""
    if new.keep or (old.keep and not new.translations):
        return Term(new.text, new.lang, keep=True)
    # Where it is now given in another language, its old translation into that one has no use.
    earlier = {code: text for code, text in old.translations.items() if code != new.lang}
    return Term(new.text, new.lang, earlier | new.translations)


def change(db: Database, term_id: int, term: Term) -> None:
    sql = f"UPDATE terms SET ({_COLUMNS}, found_in) = (?, ?, ?, ?, ?, NULL) WHERE id = ?"
    try:
        db.execute(sql, [*_values(term), term_id])
    except sqlite3.IntegrityError:
        raise AudimaxError(_("The glossary has %(term)s already.", term=term.text)) from None


def remove(db: Database, course_id: int, term_ids: Iterable[int]) -> int:
    sql = "DELETE FROM terms WHERE course_id = ? AND id IN (SELECT value FROM json_each(?))"
    return db.execute(sql, [course_id, json.dumps(list(term_ids))]).rowcount


def _key(text: str) -> str:
    return text if text.isupper() else text.lower()


def _values(term: Term) -> tuple[str, str, str | None, str, bool]:
    return term.text, _key(term.text), term.lang, msgspec.json.encode(term.translations).decode(), term.keep
