"""Scripts and styles, compressed and from memory. A hall that joins asks for thousands within seconds."""

import functools
import gzip
import hashlib
import mimetypes
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.http import parse_accept_header
from werkzeug.utils import get_content_type

from app.core.security import HEADERS

_HEADERS = HEADERS | {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}


class _File:
    def __init__(self, path: Path) -> None:
        self.plain = path.read_bytes()
        self.zipped = gzip.compress(self.plain)
        self.type = get_content_type(mimetypes.guess_type(path)[0] or "text/plain", "utf-8")

    def answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        body, headers = self.plain, _HEADERS | {"Content-Type": self.type}
        if parse_accept_header(environ.get("HTTP_ACCEPT_ENCODING"))["gzip"]:
            body, headers["Content-Encoding"] = self.zipped, "gzip"
        start_response("200 OK", [*headers.items(), ("Content-Length", str(len(body)))])
        return [body] if environ["REQUEST_METHOD"] == "GET" else []


def install(app: Flask) -> None:
    """Their addresses change with their contents, so a browser that has been here asks for none."""
    version, files = _load(Path(app.static_folder or ""))
    by_path, pages = {f"/static/{version}/{name}": file for name, file in files.items()}, app.wsgi_app

    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            values["filename"] = f"{version}/{values['filename']}"

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        file = by_path.get(environ["PATH_INFO"]) if environ["REQUEST_METHOD"] in ("GET", "HEAD") else None
        return (file.answer if file else pages)(environ, start_response)

    app.url_defaults(add_version)
    app.wsgi_app = dispatch  # type: ignore[method-assign]


@functools.cache
def _load(folder: Path) -> tuple[str, dict[str, _File]]:
    """All files have one version, so that modules import each other by relative paths."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): _File(path) for path in paths}
    digest = hashlib.sha256(b"".join(name.encode() + file.plain for name, file in files.items()))
    return digest.hexdigest()[:10], files
