"""The glossaries in the database."""

import json
import sqlite3
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from msgspec import Struct
from sqlite_utils import Database

from app.campus.terms.limits import LONGEST_TERM, MOST_TERMS
from app.core.database import insert, update
from app.core.events import Event
from app.core.i18n import _
from app.core.typed import typed_line
from engine.errors import AudimaxError
from engine.glossary import Glossary, Term, spellings

STARTER_FILE = Path(__file__).with_name("starter.txt")


class GlossaryChanged(Event, frozen=True):
    course_id: int


class Entry(Struct, frozen=True):
    id: int
    term: Term
    found_in: str | None


def entries(db: Database, course_id: int) -> list[Entry]:
    """What the lecturer wrote comes first, then the newest file's terms, the most telling of them first."""
    sql = """SELECT id, text, lang, translations, keep, found_in FROM terms WHERE course_id = ?
             ORDER BY found_in IS NOT NULL, id DESC"""
    return [
        Entry(row_id, Term(text, lang, json.loads(translations), bool(keep)), found_in)
        for row_id, text, lang, translations, keep, found_in in db.execute(sql, [course_id])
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
    return Term(text, lang, fixed, keep)


def add(db: Database, course_id: int, terms: Iterable[Term], found_in: str | None = None) -> int:
    """Returns how many were new. Terms found in a file change none that is there; others are merged in."""
    known = {_key(entry.term.text): entry for entry in entries(db, course_id)}
    before = len(known)
    with db.atomic():
        for term in reversed(list(terms)):
            key = _key(term.text)
            if (old := known.get(key)) is None:
                if len(known) >= MOST_TERMS:
                    raise AudimaxError(_("A glossary may have %(count)s terms at most.", count=MOST_TERMS))
                row_id = insert(db, "terms", course_id=course_id, found_in=found_in, **_columns(term))
                known[key] = Entry(row_id, term, found_in)
            elif found_in is None:
                merged = Term(
                    term.text,
                    term.lang,
                    old.term.translations | term.translations,
                    term.keep or old.term.keep,
                )
                change(db, old.id, merged)
                known[key] = Entry(old.id, merged, None)
    return len(known) - before


def change(db: Database, term_id: int, term: Term) -> None:
    try:
        update(db, "terms", term_id, found_in=None, **_columns(term))
    except sqlite3.IntegrityError:
        raise AudimaxError(_("The glossary has %(term)s already.", term=term.text)) from None


def remove(db: Database, course_id: int, term_ids: Iterable[int]) -> int:
    sql = "DELETE FROM terms WHERE course_id = ? AND id IN (SELECT value FROM json_each(?))"
    return db.execute(sql, [course_id, json.dumps(list(term_ids))]).rowcount


def _key(text: str) -> str:
    return text if text.isupper() else text.lower()


def _columns(term: Term) -> dict[str, object]:
    translations = json.dumps(term.translations, ensure_ascii=False)
    return {
        "text": term.text,
        "key": _key(term.text),
        "lang": term.lang,
        "translations": translations,
        "keep": term.keep,
    }
