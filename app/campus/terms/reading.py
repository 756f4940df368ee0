"""From a handed-in file to terms, read in a process of its own."""

from pathlib import Path

from app.campus.terms.tables import read_table
from app.core.files.subprocesses import read_in_subprocess
from engine.glossary import Glossary


def glossary_from_slides(path: Path, lang: str) -> Glossary:
    """The terms in slides or notes, or those listed in a .csv or .xlsx glossary."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".xlsx")
    return read_in_subprocess(path.name, read_table if is_table else read_document, path, lang)


def read_document(path: Path, lang: str) -> Glossary:
    # Only the reading process pays for these imports.
    from app.campus.terms.extraction import extract_terms
    from app.core.files.documents import pages

    return extract_terms(pages(path), lang)
