"""Reading a large form without holding up captions. Werkzeug bounds the fields of multipart ones only."""

from flask import abort, request

from app.context import off_loop

READ_AT_ONCE = 16 * 1024


def read_large_form() -> None:
    """Before the CSRF check, which would read it on the event loop."""
    size = request.content_length
    if request.mimetype != "application/x-www-form-urlencoded" or (size is not None and size <= READ_AT_ONCE):
        return
    body = request.get_data()
    cut_off = size is None and len(body) == request.max_content_length
    if cut_off or body.count(b"&") >= (request.max_form_parts or len(body)):
        abort(413)
    off_loop(getattr, request._get_current_object(), "form")  # type: ignore[attr-defined]
