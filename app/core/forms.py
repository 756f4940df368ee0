"""Reading forms."""

from typing import TypeVar, get_origin

import msgspec
from flask import abort, request
from msgspec import Struct

from app.core.context import off_loop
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


def read_large_form() -> None:
    """Before the CSRF check, which would read it on the event loop. Werkzeug bounds only multipart fields."""
    size = request.content_length
    if request.mimetype != "application/x-www-form-urlencoded" or (size is not None and size <= READ_AT_ONCE):
        return
    body = request.get_data()
    cut_off = size is None and len(body) == request.max_content_length
    if cut_off or body.count(b"&") >= (request.max_form_parts or len(body)):
        abort(413)
    off_loop(getattr, request._get_current_object(), "form")  # type: ignore[attr-defined]
