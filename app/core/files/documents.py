"""The text of slides and notes, page by page. A file's kind is told by its content, not its name."""

import mmap
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from app.core.files.subprocesses import DAMAGED, Refusal
from app.core.files.tables import ENCRYPTED, plain_text
from app.core.i18n import N_

UNKNOWN_KIND = N_("It is not a PDF, PPTX, DOCX or text file.")
MOST_PAGES = 2_000
MOST_CHARACTERS = 5_000_000
TOO_LONG = N_("It has more than %(pages)s pages or %(characters)s characters.")
# Pages with fewer letters than this, on average, hold at most a page number or a stamp.
FEWEST_LETTERS = 3


def pages(path: Path) -> list[str]:
    kind = kind_of(path)
    readers = {"pdf": pdf_texts, "pptx": _pptx, "docx": _docx, "text": _text}
    if kind not in readers:
        raise Refusal(UNKNOWN_KIND)
    found: list[str] = []
    characters = 0
    for page in readers[kind](path):
        found.append(page)
        characters += len(page)
        if len(found) > MOST_PAGES or characters > MOST_CHARACTERS:
            raise Refusal(TOO_LONG, pages=MOST_PAGES, characters=MOST_CHARACTERS)
    if sum(map(str.isalpha, "".join(found))) < FEWEST_LETTERS * max(1, len(found)):
        scanned = N_("It holds no text, only pictures or scans. Run text recognition (OCR) on it first.")
        raise Refusal(N_("It holds no text.") if kind == "text" else scanned)
    return found


def kind_of(path: Path) -> str:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if b"%PDF-" in content[:1024]:
            return "pdf"
        if content[:4] == b"\xd0\xcf\x11\xe0":  # the container of old Office files and of encrypted new ones
            if content.find("EncryptedPackage".encode("utf-16-le")) >= 0:
                raise Refusal(ENCRYPTED)
            raise Refusal(N_("It is in an old Office format. Save it as PPTX, DOCX or PDF."))
        if content[:4] != b"PK\x03\x04":
            # A download that went wrong is often an error page under the document's name.
            if path.suffix.lower() in (".pdf", ".pptx", ".docx"):
                raise Refusal(DAMAGED)
            return "text"
    with zipfile.ZipFile(path) as archive:
        folders = {name.partition("/")[0] for name in archive.namelist()}
    return "pptx" if "ppt" in folders else "docx" if "word" in folders else "zip"


def _text(path: Path) -> Iterable[str]:
    return [plain_text(path)]


def open_pdf(path: Path) -> Any:
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Refusal(ENCRYPTED) from error
        raise


def joined_umlauts(text: str) -> str:
    """TeX sets the dots apart."""
    return re.sub("¨ ?([aouAOU])", "\\1\u0308", text.replace(" \u0308", "¨"))


def pdf_texts(path: Path) -> Iterable[str]:
    for page in open_pdf(path):
        # PDFium marks a hyphen that only breaks a line.
        yield page.get_textpage().get_text_bounded().replace("\x02", "").replace("\ufffe", "")
        page.close()


def _pptx(path: Path) -> Iterable[str]:
    from pptx import Presentation

    for slide in Presentation(str(path)).slides:
        parts = [slide, slide.notes_slide] if slide.has_notes_slide else [slide]
        yield "\n".join(text for part in parts for text in _paragraphs(part.element))


def _docx(path: Path) -> Iterable[str]:
    from docx import Document

    return ["\n".join(_paragraphs(Document(str(path)).element))]


def docx_as_markdown(path: Path) -> str:
    """Its text, with headings and tables marked."""
    from docx import Document
    from docx.table import Table

    lines = []
    for block in Document(str(path)).iter_inner_content():
        if isinstance(block, Table):
            rows = (
                [" ".join(cell.text.replace("|", "/").split()) for cell in row.cells] for row in block.rows
            )
            lines += [*("|" + "|".join(row) for row in rows), ""]
        else:
            is_heading = block.style is not None and re.match(
                "Heading|Title|Subtitle", block.style.name or ""
            )
            lines.append(f"# {block.text}" if is_heading else block.text)
    return "\n".join(lines)


def _paragraphs(element: Any) -> Iterator[str]:
    """Every paragraph, also in tables, groups and text boxes. Both formats call it p, and its text t."""
    for paragraph in element.iter("{*}p"):
        yield "".join(
            node.text or "" if node.tag.endswith("}t") else "\n"
            for node in paragraph.iter("{*}t", "{*}br", "{*}tab")
        )
