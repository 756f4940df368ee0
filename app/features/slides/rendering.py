"""A PDF's pages as pictures and as readable text. It runs in the reading process."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

from msgspec import Struct

from app.core.common_words import written_in
from app.core.files import documents
from app.core.files.subprocesses import DAMAGED, Refusal
from app.core.i18n import N_

MOST_PAGES = 500
LONGEST_TEXT = 5_000
"""Characters of a page that are kept. A full page of a book has 3,000."""
WIDTH, HEIGHT = 1920, 1200

# Beamer's triangle comes out as the letter I, and PowerPoint's symbols as private characters.
_BULLET = re.compile(r"(?:[•◦▪■●○▶►➢✓\ue000-\uf8ff]|[-–*]\s|I\s(?=[A-Z\d]))\s*")


class Contents(Struct, frozen=True):
    texts: list[str]
    lang: str
    ratio: float
    """Width to height, of the first page."""


def read_contents(path: Path, spoken: str) -> Contents:
    from app.campus.terms.extraction import SLIDE_LANGUAGES

    if documents.kind_of(path) != "pdf":
        raise Refusal(N_("Only a PDF can be shown. Export the slides as PDF."))
    document = documents.open_pdf(path)
    if len(document) > MOST_PAGES:
        raise Refusal(N_("It has more than %(pages)s pages."), pages=MOST_PAGES)
    if not len(document):
        raise Refusal(DAMAGED)
    texts = readable([text[:LONGEST_TEXT] for text in documents.pdf_texts(path)])
    width, height = document[0].get_size()
    return Contents(texts, written_in(" ".join(texts), spoken, SLIDE_LANGUAGES), width / height)


def render(path: Path, folder: Path, numbers: list[int]) -> None:
    document = documents.open_pdf(path)
    for number in numbers:
        page = document[number - 1]
        width, height = page.get_size()
        # Comments are the lecturer's own, and no projector shows them.
        bitmap = page.render(scale=min(WIDTH / width, HEIGHT / height), draw_annots=False, rev_byteorder=True)
        try:
            bitmap.to_pil().save(folder / f"{number}.webp", quality=75, method=1)
        except OSError as error:
            raise Refusal(N_("The server cannot store its pages. The disk may be full.")) from error
        page.close()


def readable(pages: list[str]) -> list[str]:
    """A paragraph or bullet on each line, without the header and footer."""
    split = [[line for line in _with_umlauts(page).splitlines() if line.strip()] for page in pages]
    margins = Counter(key for lines in split for key in {_outline(line) for line in lines[:1] + lines[-1:]})
    spread = Counter(key for lines in split for key in {_outline(line) for line in lines})
    running = {key for key in margins if spread[key] > max(5, 0.7 * len(pages))}
    return [_reflowed([line for line in lines if _outline(line) not in running]) for lines in split]


def _with_umlauts(text: str) -> str:
    return unicodedata.normalize("NFC", documents.joined_umlauts(text))


def _outline(line: str) -> str:
    return re.sub(r"[\d\s]", "", line)


def _reflowed(lines: list[str]) -> str:
    """A translator needs whole sentences, and a PDF knows only lines."""
    full = 0.8 * max([40, *map(len, lines)])
    text, before = "", ""
    for line in lines:
        bullet = _BULLET.match(line := line.lstrip())
        wrapped = (
            line[0].islower() or before.endswith((" ", ",")) or (len(before) > full and before != lines[0])
        )
        goes_on = wrapped and not bullet and not before.rstrip().endswith(tuple(".!?:。！？>"))
        text += (" " if goes_on else "\n") + line[bullet.end() if bullet else 0 :].strip()
        before = line
    return text.strip()
