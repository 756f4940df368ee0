"""A page's text in other languages: translated when somebody asks, and stored."""

import functools
from collections.abc import Iterable

from app.core.context import db, service
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.features.slides import decks
from app.features.slides.decks import Deck
from app.live.streams import current_glossary

PAGES_AT_ONCE = 4


class SlideJobs(Jobs):
    """By deck, language and page."""


def page_text(deck: Deck, lang: str, page: int) -> str | None:
    sql = "SELECT text FROM slide_pages WHERE deck_id = ? AND lang = ? AND page = ?"
    return next((text for (text,) in db().execute(sql, [deck.id, lang, page]).fetchall()), None)


def can_translate(deck: Deck, lang: str) -> bool:
    return lang in engine_state().targets(deck.lang)


def has_failed(deck: Deck, lang: str, page: int) -> bool:
    return _jobs().has_failed((deck.id, lang, page))


def want(deck: Deck, lang: str, pages: Iterable[int]) -> None:
    for page in pages:
        key, text = (deck.id, lang, page), page_text(deck, deck.lang, page)
        if text and _jobs().may_ask(key) and page_text(deck, lang, page) is None:
            store = functools.partial(_store, *key)
            _jobs().translate(key, (deck.lang, lang), [text], current_glossary(deck.course_id), store)


def want_all(deck: Deck, lang: str) -> int:
    """Ask for the next few pages. Returns how many are still to come."""
    if not can_translate(deck, lang):
        return 0
    sql = """SELECT page FROM slide_pages WHERE deck_id = ?1 AND lang = ?2 AND text != ''
             EXCEPT SELECT page FROM slide_pages WHERE deck_id = ?1 AND lang = ?3 ORDER BY page"""
    missing = [page for (page,) in db().execute(sql, [deck.id, deck.lang, lang])]
    want(deck, lang, missing[:PAGES_AT_ONCE])
    return len(missing)


def to_match(deck: Deck, spoken: str) -> list[str]:
    """Each page's text. For a deck in another language than the speech, with its translation so far."""
    translated = {} if spoken == deck.lang else decks.texts(deck, spoken)
    return [f"{text}\n{translated.get(page, '')}" for page, text in decks.texts(deck, deck.lang).items()]


def _store(deck_id: int, lang: str, page: int, texts: tuple[str, ...]) -> None:
    sql = "INSERT OR REPLACE INTO slide_pages SELECT id, ?, ?, ? FROM decks WHERE id = ?"  # unless it is gone
    db().execute(sql, [lang, page, texts[0], deck_id])


def _jobs() -> Jobs:
    return service(SlideJobs)
