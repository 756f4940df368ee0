"""A course's decks: a row each, their pages' texts, and a folder of pictures."""

import shutil
import tempfile
import time
from pathlib import Path

from msgspec import Struct

from app.campus.courses import Course
from app.core.context import db, now, off_loop, settings
from app.core.database import fetch_all, fetch_one, insert
from app.core.files.subprocesses import read_in_subprocess
from app.core.i18n import _
from app.features.slides import rendering
from engine.errors import AudimaxError

MOST_DECKS = 200
PAGES_AT_ONCE = 100
"""For one reading process, whose time is limited."""
ABANDONED_S = 3600


class Deck(Struct, frozen=True):
    id: int
    course_id: int
    name: str
    lang: str
    pages: int
    ratio: float
    uploaded_at: float

    def for_readers(self) -> dict[str, object]:
        return {"id": self.id, "lang": self.lang, "pages": self.pages, "ratio": self.ratio}


def get_deck(course_id: int, deck_id: int) -> Deck | None:
    return fetch_one(db(), Deck, "SELECT * FROM decks WHERE id = ? AND course_id = ?", [deck_id, course_id])


def decks_of(course_id: int) -> list[Deck]:
    """Newest first."""
    return fetch_all(db(), Deck, "SELECT * FROM decks WHERE course_id = ? ORDER BY id DESC", [course_id])


def texts(deck: Deck, lang: str) -> dict[int, str]:
    """By page. A translation may lack some."""
    sql = "SELECT page, text FROM slide_pages WHERE deck_id = ? AND lang = ? ORDER BY page"
    return dict(db().execute(sql, [deck.id, lang]).fetchall())


def picture(deck: Deck, page: int) -> Path:
    return _folder() / str(deck.id) / f"{page}.webp"


def add_deck(course: Course, path: Path, name: str, lang: str | None) -> Deck:
    """The PDF itself is not kept."""
    if len(decks_of(course.id)) >= MOST_DECKS:
        raise AudimaxError(_("A course may have %(count)s decks. Delete one first.", count=MOST_DECKS))
    contents = read_in_subprocess(name, rendering.read_contents, path, course.lang)
    numbers, lang = list(range(1, len(contents.texts) + 1)), lang or contents.lang
    _folder().mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="new-", dir=_folder()) as scratch:
        for first in range(0, len(numbers), PAGES_AT_ONCE):
            read_in_subprocess(
                name, rendering.render, path, Path(scratch), numbers[first : first + PAGES_AT_ONCE]
            )
        row = {"course_id": course.id, "name": name, "lang": lang, "ratio": contents.ratio}
        with db().atomic():
            deck_id = insert(db(), "decks", **row, pages=len(numbers), uploaded_at=now())
            rows = ((deck_id, lang, page, text) for page, text in enumerate(contents.texts, 1))
            db().conn.executemany("INSERT INTO slide_pages VALUES (?, ?, ?, ?)", rows)
            folder = _folder() / str(deck_id)
            shutil.rmtree(folder, ignore_errors=True)  # a restored database gives out ids again
            Path(scratch).rename(folder)
    deck = get_deck(course.id, deck_id)
    assert deck
    return deck


def delete_deck(deck: Deck) -> None:
    db().execute("DELETE FROM decks WHERE id = ?", [deck.id])
    off_loop(shutil.rmtree, _folder() / str(deck.id), ignore_errors=True)


def sweep() -> None:
    """Delete old decks that no lecture needs, and the pictures of decks that are gone."""
    sql = """DELETE FROM decks WHERE uploaded_at < ? AND id NOT IN (
                 SELECT deck_id FROM slide_turns WHERE NOT taken_out UNION SELECT deck_id FROM slide_plans)"""
    db().execute(sql, [now() - settings().text_days * 24 * 3600])
    needed = {str(deck_id) for (deck_id,) in db().execute("SELECT id FROM decks")}
    unneeded = [
        folder
        for folder in _folder().glob("*")
        if folder.name not in needed
        and (folder.name.isdigit() or time.time() - folder.stat().st_mtime > ABANDONED_S)
    ]
    for folder in unneeded:
        off_loop(shutil.rmtree, folder, ignore_errors=True)


def _folder() -> Path:
    return (settings().data / "slides").absolute()
