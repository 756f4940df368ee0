"""A glossary as a table: term, language, do not translate, and a column a language."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from babel import Locale

from app.campus.terms import lists
from app.campus.terms.limits import LONGEST_TERM, MOST_TERMS
from app.core import spreadsheets
from app.core.files import documents
from app.core.files.subprocesses import Refusal
from app.core.files.tables import Row, Sheet, is_workbook, plain_text, read_sheets, split_text
from app.core.i18n import N_
from engine.glossary import Glossary, Term
from engine.models.catalogue import LANGUAGES

SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
HEADER = ["term", "language", "do not translate"]
_HEADINGS = {
    "term": ("term", "terms", "word", "source", "begriff", "begriffe", "fachbegriff", "wort", "术语"),
    "language": ("language", "lang", "sprache", "语言"),
    "keep": ("donottranslate", "keep", "nichtübersetzen", "不翻译"),
    "translation": ("translation", "translations", "target", "übersetzung", "译文", "翻译"),
}
_YES = ("yes", "y", "x", "1", "true", "ja", "j", "wahr", "是")
_NO = ("", "no", "n", "0", "false", "nein", "falsch", "否", "-")
_ANY_LANGUAGE = ("any", "all", "alle")
_UNNAMED = N_("No row names its columns. Add one such as: term, en, zh.")
_MOST_ROWS, _MOST_TITLE_ROWS = 10 * MOST_TERMS, 30


def to_csv(glossary: Glossary) -> bytes:
    return spreadsheets.to_csv(_rows(glossary))


def to_xlsx(glossary: Glossary) -> bytes:
    return spreadsheets.to_xlsx({"Glossary": _rows(glossary)})


def _rows(glossary: Glossary) -> list[Row]:
    langs = sorted({lang for term in glossary for lang in term.translations})
    return [HEADER + langs] + [
        [
            term.text,
            term.lang or "any",
            "yes" if term.keep else "",
            *(term.translations.get(lang, "") for lang in langs),
        ]
        for term in glossary
    ]


def read_table(path: Path, lang: str) -> Glossary:
    """A file that is meant as a glossary. `lang` is the language of terms for which it names none."""
    if (text := text_of(path)) is None:
        return _read([_limited(sheet) for sheet in read_sheets(path)] or [[]], lang)
    lines = lists.plain_lines(text)
    tables, others = lists.drawn_tables(lines)
    if listed := named_tables(tables, lang, strict=True):
        return listed
    if sum(map(len, tables)) > len(others):
        return _read([[row for table in tables for row in table]], lang)
    splits = [_limited(sheet) for sheet in split_text("\n".join(lines))]
    return _read([*reversed(splits), lists.paired(lines[: _MOST_ROWS + 1])], lang)


def text_of(path: Path) -> str | None:
    """That of a text or Word file. None for a workbook."""
    if not is_workbook(path) and path.suffix.lower() not in (".xlsx", ".docx"):
        return plain_text(path)
    is_word = path.suffix.lower() not in SPREADSHEETS and documents.kind_of(path) == "docx"
    return documents.docx_as_markdown(path) if is_word else None


def named_tables(tables: list[list[Row]], lang: str, strict: bool = False) -> Glossary:
    """The terms in those of a document's tables whose headings promise translations."""
    listed: list[Term] = []
    for table in filter(has_translations, tables):
        try:
            listed += _read([table], lang)
        except Refusal:
            if strict:
                raise
    return tuple(listed)


def has_translations(table: list[Row]) -> bool:
    header = _find_header(table)
    if header is None or len(header.columns) < 2 or not header.columns.keys() - {"term", "language"}:
        return False
    return lists.are_terms(_column(table[header.row :], min(header.columns.values())))


def _read(tables: list[list[Row]], lang: str) -> Glossary:
    """`tables` are a workbook's sheets, or one text split in several ways."""
    headed = [(found, table) for table in tables if (found := _find_header(table))]
    if headed:
        header, table = max(headed, key=lambda pair: len(pair[0].columns))
    else:
        header, table = _without_header(tables, lang)
    if "translation" in header.columns:
        header = _with_languages(header, table, lang)
    rows = [(number, row) for number, row in enumerate(table, 1) if number > header.row and any(row)]
    if not rows:
        raise Refusal(N_("It holds no terms."))
    if len(rows) > MOST_TERMS or len(table) > _MOST_ROWS:
        raise Refusal(N_("A glossary may have %(count)s terms at most."), count=MOST_TERMS)
    return tuple(
        _term(number, row, header, lang)
        for number, row in rows
        if row != table[header.row - 1] or not header.row
    )


def _limited(sheet: Sheet) -> list[Row]:
    rows = islice(sheet.rows, _MOST_ROWS + 1)
    table = list(rows) if sheet.name else [list(map(spreadsheets.unescaped, row)) for row in rows]
    while table and not any(table[-1]):
        table.pop()
    return table


@dataclass(frozen=True)
class _Header:
    row: int
    columns: dict[str, int]
    """By what they hold: term, language, keep, or a language's code."""


def _find_header(table: list[Row]) -> _Header | None:
    """The row that names most columns; what stands above it is a title."""
    headers = []
    for number, row in enumerate(table[:_MOST_TITLE_ROWS], 1):
        columns: dict[str, int] = {}
        for place, cell in enumerate(row):
            bare = re.sub(r"[\W_]", "", cell.lower())
            name = next((name for name, words in _HEADINGS.items() if bare in words), _language(cell))
            if name and not (name == "id" and _numbers(table[number:], place)):  # else ID is Indonesian
                columns.setdefault(name, place)
        # In the middle of a list, "source" or "word" is a term like any other.
        above = table[number - 2] if number > 1 else []
        stands_apart = sum(map(bool, above)) < sum(map(bool, row)) or lists.is_title(" ".join(above))
        if len(columns) > 1 or ("term" in columns and stands_apart) or (columns and number == len(row) == 1):
            headers.append(_Header(number, columns))
    return max(headers, key=lambda header: len(header.columns), default=None)


def _without_header(tables: list[list[Row]], lang: str) -> tuple[_Header, list[Row]]:
    """A bare list, or terms with their translations or definitions beside them."""

    def widths(table: list[Row]) -> list[int]:
        return [sum(map(bool, row)) for row in table if any(row)]

    def merit(table: list[Row]) -> tuple[bool, int, int, int]:
        """Most rows parted, into the fewest cells. To part only a few is to have met commas within terms."""
        sizes = widths(table)
        parted = sum(size > 1 for size in sizes)
        fits = bool(sizes) and (not parted or 2 * parted >= len(sizes) or table is tables[-1])
        left = sum(bool(re.search(r"^[,;|]|[,;|]$", cell)) for row in table for cell in row)
        return fits, parted, -left, -sum(sizes)

    table = [list(row) for row in max(tables, key=merit)]
    filled = [row for row in table if any(row)]
    for row in filled:
        text = " ".join(filter(None, row))
        if sum(map(bool, row)) == 1 and (
            lists.is_sentence(text) or (row is filled[0] and lists.is_title(text))
        ):
            row.clear()
    sizes = widths(table) or [0]
    if max(sizes) < 2 or max(sizes) > 4 or sizes in ([3], [4]):  # the terms may also run on, line after line
        cells = [[cell] for row in table for cell in row if cell]
        if max(sizes) > 1 and not lists.are_terms([cell for [cell] in cells]):
            raise Refusal(_UNNAMED)
        return _Header(0, {"term": 0}), cells
    places = [place for place in range(max(map(len, table))) if lists.are_terms(_column(table, place))]
    if not places:
        raise Refusal(_UNNAMED)
    columns: dict[str, int] = {}
    for place in places if len(places) > 1 else ():
        if (found := _language_of(table, place, lang)) is None and (columns or place != places[0]):
            raise Refusal(_UNNAMED)
        columns.setdefault(found or lang, place)
    return _Header(0, columns or {"term": places[0]}), table


def _with_languages(header: _Header, table: list[Row], lang: str) -> _Header:
    """For a column that is headed "translation" and no more."""
    columns, rows = dict(header.columns), table[header.row :]
    place = columns.pop("translation")
    if not _column(rows, place):
        return _Header(header.row, columns)
    target = _language_of(rows, place, lang)
    if target == lang and "term" in columns and "language" not in columns:
        source = _language_of(rows, columns["term"], lang) or lang
        columns[source] = columns.pop("term")
    if target is None or target in columns:
        raise Refusal(N_("The column of translations needs its language as its name, such as en."))
    return _Header(header.row, columns | {target: place})


def _language_of(rows: list[Row], place: int, lang: str) -> str | None:
    from app.campus.terms.extraction import language_of  # only the reading process pays for this import

    return language_of(_column(rows, place), LANGUAGES, lang)


def _column(rows: list[Row], place: int) -> list[str]:
    return [row[place] for row in rows if row[place:] and row[place]]


def _numbers(rows: list[Row], place: int) -> bool:
    return all(map(str.isdigit, _column(rows, place)))


@cache
def _language_names() -> dict[str, str]:
    return {
        str(name).lower(): code
        for code in LANGUAGES
        for name in (code, *(Locale(reader).languages[code] for reader in ("en", "de", "zh", code)))
    }


def _language(cell: str) -> str | None:
    """From `de`, `de-AT`, `German`, `Deutsch` or `German (de)`."""
    return _language_names().get(re.sub(r"[-_]\w{2,4}$|\s*\(.*\)$", "", cell.lower()))


def _term(number: int, row: Row, header: _Header, course_lang: str) -> Term:
    cells = {name: row[place] if place < len(row) else "" for name, place in header.columns.items()}
    text, named, keep = cells.pop("term", ""), cells.pop("language", ""), cells.pop("keep", "").lower()
    translations = {code: cell for code, cell in cells.items() if cell}
    lang = None if named.lower() in _ANY_LANGUAGE else _language(named) or named.lower() or course_lang
    if lang and lang not in Locale("en").languages:
        raise Refusal(N_("Row %(row)s: %(value)s is not a language."), row=number, value=named[:40])
    if not text and translations:
        lang = course_lang if course_lang in translations else next(iter(translations))
        text = translations[lang]
    elif not named and course_lang in translations and translations[course_lang] != text:
        raise Refusal(N_("Row %(row)s: add a column that names the term's language."), row=number)
    if keep not in _YES + _NO:
        raise Refusal(N_("Row %(row)s: write yes or no in place of %(value)s."), row=number, value=keep[:40])
    if not any(map(str.isalnum, text)) or max(map(len, [text, *translations.values()])) > LONGEST_TERM:
        raise Refusal(
            N_("Row %(row)s: a term has 1 to %(count)s characters."), row=number, count=LONGEST_TERM
        )
    fixed = {code: cell for code, cell in translations.items() if code != lang}
    # Tables often repeat a term that is not to be translated in each language's column.
    if keep in _YES and set(fixed.values()) <= {text}:
        return Term(text, lang, keep=True)
    return Term(text, lang, fixed)
