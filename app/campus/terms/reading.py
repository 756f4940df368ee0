"""From a handed-in file to terms, read in a process of its own."""

from pathlib import Path

from msgspec import Struct

from app.campus.terms import lists, tables
from app.core.files import documents
from app.core.files.subprocesses import read_in_subprocess
from engine.glossary import Glossary

SHORTEST_NOTES = 300
"""Characters. Less than that around a table only introduces it."""


class Terms(Struct, frozen=True):
    listed: Glossary = ()
    """Those of a list or a table, which its author chose."""
    found: Glossary = ()
    """Those picked out of slides or prose."""


def glossary_from_slides(path: Path, lang: str) -> Glossary:
    terms = read_in_subprocess(path.name, read_terms, path, lang)
    return terms.listed + terms.found


def read_terms(path: Path, lang: str) -> Terms:
    """A list or a table is read as an import reads it. Slides never count as one."""
    from app.campus.terms.extraction import extract_terms  # only the reading process pays for this import

    if path.suffix.lower() in tables.SPREADSHEETS:
        return Terms(tables.read_table(path, lang))
    pages = documents.pages(path)
    if documents.kind_of(path) in ("text", "docx") and (text := tables.text_of(path)):
        lines = lists.plain_lines(text)
        drawn, others = lists.drawn_tables(lines)
        has_notes = len("".join(others)) >= SHORTEST_NOTES
        if has_notes and (listed := tables.named_tables(drawn, lang)):
            rest = [" ; ".join(row) for table in drawn if not tables.has_translations(table) for row in table]
            return Terms(listed, extract_terms([*others, *rest], lang))
        if lists.is_list(lines) or (not has_notes and any(map(tables.has_translations, drawn))):
            return Terms(tables.read_table(path, lang))
    return Terms(found=extract_terms(pages, lang))
