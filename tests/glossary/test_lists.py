"""A list of terms gives the same glossary however it is saved and handed in, and notes are no list."""

import docx
import openpyxl
import pytest

from app.campus.terms.reading import glossary_from_slides, read_terms
from app.campus.terms.tables import read_table
from engine.glossary import Term
from tests.glossary import samples

PAIRS = [
    ("field", "Körper"),
    ("vector space", "Vektorraum"),
    ("eigenvalue", "Eigenwert"),
    ("linear map", "lineare Abbildung"),
    ("rank", "Rang"),
    ("change of basis", "Basiswechsel"),
]
BARE = tuple(Term(text, "en") for text, _ in PAIRS)
TRANSLATED = tuple(Term(text, "en", {"de": german}) for text, german in PAIRS)


def typed(pattern, above=""):
    return above + "".join(pattern.format(*pair, n=n) for n, pair in enumerate(PAIRS, 1))


def written(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def both_ways(path):
    terms = read_terms(path, "en")
    assert (terms.listed, terms.found) == (read_table(path, "en"), ())
    return terms.listed


def word(rows=(), bullets=(), notes=""):
    document = docx.Document()
    document.add_heading("Linear Algebra", 1)
    document.add_paragraph(notes)
    for text in bullets:
        document.add_paragraph(text, "List Bullet")
    table = document.add_table(0, 2)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    return samples.saved(document)


@pytest.mark.parametrize(
    "content",
    [
        typed("{}\r\n"),
        typed("{},\n"),
        typed("{}, "),
        typed("- **{}**\n", "# Linear Algebra\n\nThese words come up in the first week.\n\n"),
        typed("{n}. {}\n", "Glossary of Linear Algebra\n\n"),
        typed("• {}\n", "Week 1:\n"),
        typed("{}: a notion that we define, with examples, in the first week\n"),
    ],
)
def test_a_list(tmp_path, content):
    assert both_ways(written(tmp_path, "terms.txt", content)) == BARE


@pytest.mark.parametrize(
    "content",
    [
        typed("{}\t{}\n", "Term\tGerman\n"),
        typed("{},{}\n", "term,translation\n"),
        typed("{1};{0}\n", "Begriff;Übersetzung\n"),
        typed("{};{}\n"),
        typed("{n}\t{1}\t{0}\n"),
        typed("{} = {}\n"),
        typed("* {} – {}\n", "## Week 1\n"),
        typed("| {} | *{}* |\n", "# Terms\n\n| English | Deutsch |\n|:--|---|\n"),
        typed("{} | {}\n", "Term | Translation\n--- | ---\n"),
    ],
)
def test_terms_with_translations(tmp_path, content):
    assert both_ways(written(tmp_path, "terms.md", content)) == TRANSLATED


def test_a_term_that_could_be_a_heading_hides_none_above_it(tmp_path):
    terms = ["flow", "sink", "source", "minimum cut"]
    assert [term.text for term in both_ways(written(tmp_path, "a.txt", "\n".join(terms)))] == terms


def test_word_files_and_workbooks(tmp_path):
    assert both_ways(written(tmp_path, "a.docx", word(bullets=[text for text, _ in PAIRS]))) == BARE
    for rows in (PAIRS, [("Term", "German"), *PAIRS]):
        assert both_ways(written(tmp_path, "a.docx", word(rows))) == TRANSLATED
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        assert both_ways(written(tmp_path, "a.xlsx", samples.saved(book))) == TRANSLATED


def test_the_command_line_reads_a_list_too(tmp_path):
    path = written(tmp_path, "terms.txt", "Körper\t域\nEigenwert\t特征值\nAbbildung\t映射\n")
    assert [term.translations["zh"] for term in glossary_from_slides(path, "de")] == ["域", "特征值", "映射"]


def test_a_table_within_notes_is_read_as_one(tmp_path):
    path = written(tmp_path, "a.docx", word([("English", "German"), *PAIRS], notes=samples.TEXT * 2))
    terms = read_terms(path, "en")
    found = {term.text for term in terms.found}
    assert terms.listed == TRANSLATED and "LAPACK" in found and "Vektorraum" not in found


@pytest.mark.parametrize(
    "notes",
    [
        samples.TEXT,
        "Terms\n" + samples.TEXT,
        "\\begin{itemize}\n\\item LAPACK\n\\item Small examples\n\\end{itemize}\n",
        "- What is LAPACK?\n- Why we use it\n- Examples\n- How it works\n- Summary\n",
        "我们今天学习特征向量。\n每个矩阵的特征向量都很重要。\n这个特征向量可以用 LAPACK 计算。",
        samples.TEXT * 2 + "\n\n| Model | German | English |\n|---|---|---|\n| base | 27.1 | 30.2 |\n",
    ],
)
def test_notes_are_no_list(tmp_path, notes):
    terms = read_terms(written(tmp_path, "notes.md", notes), "en")
    assert terms.listed == () and Term("LAPACK") in terms.found
