"""Glossaries as people save them."""

import io

import openpyxl
import pytest

from app.campus.terms.tables import read_table, to_csv, to_xlsx
from app.core.files.subprocesses import Refusal
from engine.glossary import Term

FIELD = (Term("Körper", "de", {"en": "field"}), Term("Größe", "de", {"en": "size, quantity"}))
AWKWARD = (
    Term("Körper", "de", {"en": "field", "zh": "域", "ar": "حقل"}),
    Term("LAPACK", None, keep=True),
    Term('=SUM("a";1)', "en", {"de": "-x", "id": "'@y"}),
    Term("007", "de"),
)


def read(tmp_path, content):
    (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "table", "de")


@pytest.mark.parametrize("write", [to_csv, to_xlsx])
def test_an_export_reads_back_the_same(tmp_path, write):
    assert read(tmp_path, write(AWKWARD)) == AWKWARD


def test_a_term_is_no_formula():
    assert "\"'=SUM" in to_csv(AWKWARD).decode()
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(AWKWARD))).active
    assert (sheet["A4"].value, sheet["A4"].data_type) == ('=SUM("a";1)', "s")


@pytest.mark.parametrize(
    "content",
    [
        'term,en\nKörper,field\nGröße,"size, quantity"',
        "Begriff;Englisch\r\nKörper;field\r\nGröße;size, quantity\r\n".encode("cp1252"),
        "TERM\tEN-GB\nKörper\tfield\nGröße\tsize, quantity\n".encode("utf-16"),
        "sep=;\nGlossar, Algebra I\n\n;ID;English;Deutsch;Notiz\n"
        ";1; field ;Körper;alt\n;;;;\n;2;size, quantity;Größe;\n",
    ],
)
def test_spellings_of_one_table(tmp_path, content):
    assert read(tmp_path, content) == FIELD


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Algebra"],
        [],
        ["German", "English"],
        *([term.text, term.translations["en"]] for term in FIELD),
    ):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx", "de") == FIELD


def test_a_bare_list(tmp_path):
    assert read(tmp_path, "Körper\n\nRing\n") == (Term("Körper", "de"), Term("Ring", "de"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Körper;Ring\nRing;Xqz", "No row names its columns"),
        ("term,translation\nKörper,Xqz", "needs its language"),
        ("term,de\nfield,Körper", "Row 2: add a column"),
        ("term,language\nRing,de\nKörper,Elvish", "Row 3: Elvish is not a language"),
        ("term,keep\nKörper,maybe", "Row 2: write yes or no"),
        ("term\n" + "x" * 101, "Row 2: a term has 1 to 100"),
        ("term,en\n", "no terms"),
        ("term\n" + "Ring\n" * 5001, "5000 terms at most"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(tmp_path, content)
