"""Keeps the message catalogues in step with the source: `python -m app.catalogues [FEATURE...]`.

A feature's messages are those in app/FEATURE, templates/FEATURE and static/js/FEATURE. The files
directly in those three folders make up the feature ".".
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from app.features import APP_DIR, ROOT
from app.i18n import LOCALES

SOURCES = (
    ("app", "*.py", "python"),
    ("templates", "*.html", "jinja2.ext:babel_extract"),
    ("static/js", "*.js", "javascript"),
)
OPTIONS = {"trimmed": "true", "silent": "false", "parse_template_string": "true"}


def features() -> list[str]:
    return [".", *sorted(path.parent.name for path in APP_DIR.glob("*/feature.py"))]


def catalogues(feature: str) -> Iterator[tuple[Path, Catalog]]:
    """Each of the feature's catalogues, with today's messages and the translations it has so far."""
    for locale in LOCALES[1:]:
        path = APP_DIR / feature / "locale" / f"{locale}.po"
        known = read_po(path.read_text("utf-8").splitlines()) if path.exists() else Catalog()
        catalogue = Catalog(locale, header_comment="", fuzzy=False)
        for source, message in _messages(feature):
            translated = known.get(message)
            catalogue.add(message, translated.string if translated else None, locations=[(source, 0)])
        yield path, catalogue


def untranslated(catalogue: Catalog) -> list[str]:
    return [
        str(message.id)
        for message in catalogue
        if message.id and not (message.string and all(message.string))
    ]


def save(path: Path, catalogue: Catalog) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.write(
            'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=utf-8\\n"\n'
            f'"Plural-Forms: {catalogue.plural_forms}\\n"\n\n'.encode()
        )
        write_po(file, catalogue, width=0, omit_header=True, include_lineno=False)


def _messages(feature: str) -> Iterator[tuple[str, str | tuple[str, ...]]]:
    for top, pattern, method in SOURCES:
        folder = ROOT / top / feature
        for path in sorted(folder.glob(pattern) if feature == "." else folder.rglob(pattern)):
            for _line, message, _comments, _context in extract_from_file(method, path, options=OPTIONS):
                yield path.relative_to(ROOT).as_posix(), message


if __name__ == "__main__":
    for name in sys.argv[1:] or features():
        for po_path, current in catalogues(name):
            save(po_path, current)
            print(f"{po_path.relative_to(ROOT)}: {len(untranslated(current))} to translate")
