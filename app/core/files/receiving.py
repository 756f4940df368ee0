"""Receiving files: who may send large ones, and where they lie while they are read."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from flask import Flask, current_app, request
from gevent.lock import Semaphore
from werkzeug.datastructures import FileStorage

from app.core.context import off_loop
from app.core.files.subprocesses import LARGEST_FILE_MB, MEGABYTE
from app.core.i18n import _
from engine.errors import AudimaxError

View = TypeVar("View", bound=Callable[..., Any])

_reading = Semaphore(2)


def install(app: Flask) -> None:
    app.url_value_preprocessor(_allow_large_files)


def takes_uploads(guard: Callable[..., object]) -> Callable[[View], View]:
    """`guard` gets the view's arguments, and turns away those who may not send that much."""

    def mark(view: View) -> View:
        view.upload_guard = guard  # type: ignore[attr-defined]
        return view

    return mark


def uploaded_files() -> list[FileStorage]:
    if not (files := [file for file in request.files.getlist("file") if file.filename]):
        raise AudimaxError(_("Choose a file first."))
    return files


def file_name(file: FileStorage) -> str:
    return Path(file.filename or "").name[-80:]


@contextlib.contextmanager
def saved(file: FileStorage) -> Iterator[Path]:
    """The file itself is not kept."""
    suffix = Path(file_name(file)).suffix
    with tempfile.TemporaryDirectory() as folder, _reading:
        path = Path(folder, "upload" + (suffix if suffix[1:].isalnum() else ""))
        off_loop(file.save, path)
        yield path


def _allow_large_files(endpoint: str | None, values: dict[str, Any] | None) -> None:
    """This runs before the CSRF check, which reads the form."""
    guard = getattr(current_app.view_functions.get(endpoint or ""), "upload_guard", None)
    if guard and request.method == "POST":
        guard(**values or {})
        request.max_content_length = (LARGEST_FILE_MB + 1) * MEGABYTE
        if (request.content_length or 0) > request.max_content_length:
            raise AudimaxError(_("Send at most %(size)s MB at a time.", size=LARGEST_FILE_MB))
