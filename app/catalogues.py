"""Keeps the message catalogues in step with the source: `python -m app.catalogues [NAME...]`.

Each layer and each feature has its own, with the messages of its package and of the folders of its name in
templates/ and static/js/. The files directly in those two folders belong to `core`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from app.core.i18n import LOCALES
from app.core.paths import APP_DIR, ROOT

METHODS = {".py": "python", ".html": "jinja2.ext:babel_extract", ".js": "javascript"}
OPTIONS = {"trimmed": "true", "silent": "false", "parse_template_string": "true"}


def packages() -> dict[str, Path]:
    layers = (APP_DIR / name for name in ("core", "campus", "lectures", "live", "operations"))
    features = (path.parent for path in sorted(APP_DIR.glob("features/*/feature.py")))
    return {path.name: path for path in (*layers, *features)}


def catalogues(name: str) -> Iterator[tuple[Path, Catalog]]:
    """Each of the package's catalogues, with today's messages and the translations it has so far."""
    for locale in LOCALES[1:]:
        path = packages()[name] / "locale" / f"{locale}.po"
        known = read_po(path.read_text("utf-8").splitlines()) if path.exists() else Catalog()
        catalogue = Catalog(locale, header_comment="", fuzzy=False)
        for source, message in _messages(name):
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


def _messages(name: str) -> Iterator[tuple[str, str | tuple[str, ...]]]:
    paths = sorted(packages()[name].rglob("*.py"))
    for top, pattern in ((ROOT / "templates", "*.html"), (ROOT / "static/js", "*.js")):
        paths += sorted(top.glob(pattern) if name == "core" else (top / name).rglob(pattern))
    for path in paths:
        for _line, message, *_more in extract_from_file(METHODS[path.suffix], path, options=OPTIONS):
            yield path.relative_to(ROOT).as_posix(), message


if __name__ == "__main__":
    for name in sys.argv[1:] or packages():
        for po_path, current in catalogues(name):
            save(po_path, current)
            print(f"{po_path.relative_to(ROOT)}: {len(untranslated(current))} to translate")
