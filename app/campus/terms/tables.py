"""A glossary as a CSV or XLSX table: term, language, do not translate, and a column a language."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from babel import Locale

from app.campus.terms.limits import LONGEST_TERM, MOST_TERMS
from app.core import spreadsheets
from app.core.files.subprocesses import Refusal
from app.core.files.tables import Row, Sheet, read_sheets
from app.core.i18n import N_
from engine.glossary import Glossary, Term
from engine.models.catalogue import LANGUAGES

HEADER = ["term", "language", "do not translate"]
_HEADINGS = {
    "term": ("term", "terms", "word", "source", "begriff", "begriffe", "fachbegriff", "wort", "术语"),
    "language": ("language", "lang", "sprache", "语言"),
    "keep": ("donottranslate", "keep", "nichtübersetzen", "不翻译"),
    "translation": ("translation", "target", "übersetzung", "译文"),
}
_YES = ("yes", "y", "x", "1", "true", "ja", "j", "wahr", "是")
_NO = ("", "no", "n", "0", "false", "nein", "falsch", "否", "-")
_ANY_LANGUAGE = ("any", "all", "alle")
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
    """`lang` is the language of terms for which the table names none."""
    tables = [_limited(sheet) for sheet in read_sheets(path)] or [[]]
    headed = [(found, table) for table in tables if (found := _find_header(table))]
    if headed:
        header, table = max(headed, key=lambda pair: len(pair[0].columns))
    elif all(sum(map(bool, row)) <= 1 for table in tables for row in table):
        header, table = _Header(0, {"term": 0}), [[cell for cell in row if cell] for row in tables[0]]
    else:
        raise Refusal(N_("No row names its columns. Add one such as: term, en, zh."))
    if "translation" in header.columns:
        raise Refusal(N_("The column of translations needs its language as its name, such as en."))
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
        if "term" in columns or len(columns) > 1 or (columns and number == len(row) == 1):
            headers.append(_Header(number, columns))
    return max(headers, key=lambda header: len(header.columns), default=None)


def _numbers(rows: list[Row], place: int) -> bool:
    return all(row[place].isdigit() for row in rows if row[place:] and row[place])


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
    return Term(text, lang, {code: cell for code, cell in translations.items() if code != lang}, keep in _YES)
