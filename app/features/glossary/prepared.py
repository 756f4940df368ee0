"""A glossary in the forms that students ask for. A hall asks all at once, so each form is made only once."""

from collections import Counter
from functools import cached_property, lru_cache

import msgspec
from flask import render_template
from gevent.lock import Semaphore

from app.campus.terms.store import GlossaryChanged, course_glossary
from app.core.context import db, let_captions_pass
from app.core.i18n import current_locale
from engine.glossary import ENDINGS, Glossary, spellings

MOST_COURSES = 256
ROWS_AT_ONCE = 100


class Prepared:
    def __init__(self, glossary: Glossary) -> None:
        self._glossary = glossary
        self._rows: dict[str, bytes] = {}
        self._rendering = Semaphore()

    @cached_property
    def for_highlighting(self) -> bytes:
        """JSON, with each term by language, `*` standing for every language."""
        terms = [
            {"*" if term.keep or lang is None else lang: text for lang, text in spellings(term).items()}
            for term in self._glossary
        ]
        return msgspec.json.encode({"terms": terms, "endings": ENDINGS})

    @cached_property
    def spellings(self) -> set[tuple[str | None, str]]:
        return {spelling for term in self._glossary for spelling in spellings(term).items()}

    def table_rows(self) -> bytes:
        """HTML, in the language of the interface."""
        with self._rendering:
            if current_locale() not in self._rows:
                terms, parts = sorted(self._glossary, key=lambda term: term.text.casefold()), []
                for first in range(0, len(terms), ROWS_AT_ONCE):
                    let_captions_pass()
                    parts.append(
                        render_template("glossary/rows.html", terms=terms[first : first + ROWS_AT_ONCE])
                    )
                self._rows[current_locale()] = "".join(parts).encode()
            return self._rows[current_locale()]


class PreparedGlossaries:
    def __init__(self) -> None:
        self._changes: Counter[int] = Counter()
        self._load = lru_cache(MOST_COURSES)(
            lambda course_id, _changes: Prepared(course_glossary(db(), course_id))
        )

    def of(self, course_id: int) -> Prepared:
        return self._load(course_id, self._changes[course_id])

    def follow_change(self, change: GlossaryChanged) -> None:
        self._changes[change.course_id] += 1
