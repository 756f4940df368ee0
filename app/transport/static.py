"""Scripts and styles. A hall that joins would ask for thousands of them within seconds."""

import functools
import hashlib
from pathlib import Path
from typing import Any
from wsgiref.headers import Headers

from flask import Flask
from whitenoise import WhiteNoise

from app.security import HEADERS


def install(app: Flask) -> None:
    """Their addresses change with their contents, so a browser that has been here asks for none."""
    folder = Path(app.static_folder or "")
    version = _version(folder)

    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            values["filename"] = f"{version}/{values['filename']}"

    app.url_defaults(add_version)
    app.wsgi_app = WhiteNoise(  # type: ignore[method-assign]
        app.wsgi_app,
        folder,
        f"static/{version}",
        allow_all_origins=False,
        add_headers_function=_add_headers,
        immutable_file_test=".",
    )


@functools.cache
def _version(folder: Path) -> str:
    """One for all files, so that modules import each other by relative paths."""
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:10]


def _add_headers(headers: Headers, _path: str, _url: str) -> None:
    for name, value in HEADERS.items():
        headers.setdefault(name, value)
