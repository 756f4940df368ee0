"""CSV files and workbooks as rows of text. A file's kind is told by its content, not its name."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path

from charset_normalizer import from_bytes

from app.core.files.subprocesses import DAMAGED, Refusal
from app.core.i18n import N_

Row = list[str]

MOST_COLUMNS = 200
ENCRYPTED = N_("It is protected by a password. Save a copy without one.")

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff]")


@dataclass
class Sheet:
    name: str | None
    """None for a text file, whose sheets are one and the same text, split at different separators."""
    rows: Iterator[Row]
    """Empty ones included, so that they count as in a spreadsheet."""
    open_quote: int | None = None
    """Once the rows are read: the one in which an unclosed quote has swallowed the rest of the text."""


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def plain_text(path: Path) -> str:
    return decoded(path.read_bytes())


def decoded(content: bytes) -> str:
    encodings = ["utf_8", "utf_16", "cp1252", "gb18030"]
    matches = from_bytes(content, cp_isolation=encodings, threshold=0.6)
    # Valid UTF-8 is no accident, however rare its characters are.
    text = str(min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default="\0"))
    if "\0" in text or text.startswith("%PDF-"):
        raise Refusal(N_("It is not a kind of file that can be read here."))
    return text.removeprefix("\ufeff")


def read_sheets(path: Path) -> list[Sheet]:
    if is_workbook(path):
        return _worksheets(path)
    if path.suffix.lower() == ".xlsx":  # a download that went wrong is often an error page under that name
        raise Refusal(DAMAGED)
    return split_text(plain_text(path))


def split_text(text: str) -> list[Sheet]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # a stray quote runs to the end
    return [_split(text, separator) for separator in ",;\t|"]


def cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def _split(text: str, separator: str) -> Sheet:
    at_end = False

    def lines() -> Iterator[str]:
        nonlocal at_end
        yield from io.StringIO(text, newline="")
        at_end = True

    def rows() -> Iterator[Row]:
        for number, row in enumerate(csv.reader(lines(), delimiter=separator, skipinitialspace=True), 1):
            if at_end:  # only in search of a closing quote does the reader look past a row's last line
                sheet.open_quote = number
            yield row

    sheet = Sheet(None, _rows(rows()))
    return sheet


def _rows(table: Iterable[list[str]]) -> Iterator[Row]:
    for row in table:
        yield [cleaned(cell) if cell else "" for cell in row[:MOST_COLUMNS]]


def _worksheets(path: Path) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    content = path.read_bytes()
    knows_merges = b"opendocument" not in content[:100]
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise Refusal(ENCRYPTED) from None
    sheets = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=knows_merges)
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            table = [[_as_text(cell) for cell in row[:MOST_COLUMNS]] for row in cells]
            for (top, left), (bottom, _right) in (knows_merges and sheet.merged_cell_ranges) or ():
                # A cell that is merged downwards belongs to each of its rows.
                for row in table[top + 1 : bottom + 1]:
                    row[left : left + 1] = table[top][left : left + 1]
            sheets.append(Sheet(about.name, _rows(table)))
    return sheets


def _as_text(cell: object) -> str:
    """Dates and times in ISO 8601, to the second: a spreadsheet's are fractions of a day."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, time):
        cell = timedelta(
            hours=cell.hour, minutes=cell.minute, seconds=cell.second, microseconds=cell.microsecond
        )
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, datetime):
        return f"{cell + timedelta(seconds=0.5):%Y-%m-%d %H:%M:%S}"
    return str(getattr(cell, "value", cell))  # an error such as #REF! has a value
