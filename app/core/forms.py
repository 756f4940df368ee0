"""Reading forms."""

import hashlib
import io
from typing import IO, TypeVar, get_origin

import msgspec
from flask import abort, request, session
from msgspec import Struct

from app.core.context import let_captions_pass, off_loop
from app.core.i18n import _
from engine.errors import AudimaxError

READ_AT_ONCE = 16 * 1024


F = TypeVar("F", bound=Struct)


def read_form(kind: type[F]) -> F:
    """The request's form as a struct. A `bool` is a checkbox or a button, and a `list` a repeated field."""
    form, values = request.form, dict[str, object]()
    for field in msgspec.structs.fields(kind):
        name = field.encode_name
        if field.type is bool:
            values[name] = name in form
        elif get_origin(field.type) is list:
            values[name] = form.getlist(name)
        elif form.get(name) or (name in form and field.type in (str, str | None)):
            values[name] = form[name]
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise AudimaxError(_("The form cannot be read: %(cause)s.", cause=str(error)[:200])) from None


def browser_key(purpose: str = "") -> bytes:
    """Tells browsers apart, by the secret behind their CSRF tokens. It changes on signing in or out."""
    return hashlib.sha256(f"{session.get('csrf_token')} {purpose}".encode()).digest()


class _Upload(io.RawIOBase):
    """Reading never waits for a sender that is faster than the parser, so nobody else would get a turn."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        let_captions_pass()
        return self._stream.read(size)


def read_large_form() -> None:
    """Before the CSRF check, which would read it on the event loop. Werkzeug bounds only multipart fields."""
    size = request.content_length
    if size is not None and size <= READ_AT_ONCE:
        return
    if request.mimetype == "multipart/form-data":
        request.stream = _Upload(request.stream)  # type: ignore[assignment]
    if request.mimetype != "application/x-www-form-urlencoded":
        return
    body = request.get_data()
    cut_off = size is None and len(body) == request.max_content_length
    if cut_off or body.count(b"&") >= (request.max_form_parts or len(body)):
        abort(413)
    off_loop(getattr, request._get_current_object(), "form")  # type: ignore[attr-defined]
