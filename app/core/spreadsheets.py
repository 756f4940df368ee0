"""Tables as CSV and XLSX downloads in which text is never a formula. Numbers stay numbers."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

Cell = str | int | float | None
Rows = Iterable[Sequence[Cell]]
"""The first row is the header."""

MIMETYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}

# A spreadsheet runs a cell that starts with = + - or @. One that expects semicolons ignores our quotes,
# and starts a cell after each semicolon and line break.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"(?=[ '\"]*[=+\-@＝＋－＠])"
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_csv(rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_escaped(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads umlauts


def _escaped(cell: Cell) -> Cell:
    return re.sub(_CELL_START + _FORMULA, "'", _NOT_IN_XML.sub(" ", cell)) if isinstance(cell, str) else cell


def unescaped(cell: str) -> str:
    """A cell of `to_csv` as it was written."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", "", cell)


def to_xlsx(sheets: Mapping[str, Rows]) -> bytes:
    """`sheets` by title. Slow for thousands of rows: call it off the event loop."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(re.sub(r"[\\/*?:\[\]]", " ", title)[:31])
        sheet.freeze_panes = "A2"
        table = list(rows)
        for column, values in enumerate(zip(*table[:50], strict=False), 1):
            longest = max(len(str(value)) for value in values)
            sheet.column_dimensions[get_column_letter(column)].width = min(max(longest + 2, 10), 60)
        for number, row in enumerate(table):
            cells = []
            for value in row:
                cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(" ", value) if isinstance(value, str) else value)
                if isinstance(value, str):
                    cell.data_type = "s"
                if number == 0:
                    cell.font = Font(bold=True)
                cells.append(cell)
            sheet.append(cells)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
