"""A form that is sent twice, by a double click or a reload, acts once and is answered twice.

`csrf_field()` gives each rendered form a random id. A POST repeats the last one with that id if it comes
from the same browser, for the same address, with the same values and files.
"""

import copy
import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
from flask import Flask, Response, flash, g, request, session
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from gevent.event import AsyncResult
from werkzeug.datastructures import FileStorage

from app.core.context import off_loop, provide, service
from app.core.expiring import Expiring
from app.core.forms import browser_key
from app.core.i18n import _
from app.core.pages import go_back

FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")
FORM_ID = "form_id"
ANSWER_S, ANSWERS_BYTES = 10 * 60, 16 * 1024 * 1024
SENT_S, MOST_SENT = 24 * 3600, 20_000
"""That a form was sent is known for longer than its answer, which may hold a secret."""
_OVERHEAD_BYTES = 2048


@dataclass(frozen=True)
class _Answer:
    body: bytes
    status: int
    headers: list[tuple[str, str]]
    session_set: dict[str, Any]
    session_removed: set[str]
    identity: object


@dataclass(frozen=True)
class _Running:
    key: bytes
    digest: bytes
    session_before: dict[str, Any]
    answer: AsyncResult = field(default_factory=AsyncResult)


class _Submissions:
    def __init__(self) -> None:
        self.running: dict[tuple[bytes, bytes], _Running] = {}
        self.sent = Expiring[bytes](SENT_S, MOST_SENT)
        """By browser and form, the last submission that was accepted: its key in `answers`."""
        self.answers = Expiring[_Answer](ANSWER_S, ANSWERS_BYTES)
        self.identify: Callable[[], object] = lambda: None


def install(app: Flask) -> None:
    """Before the CSRF check: signing in or out has made the token of the repetition invalid."""
    provide(_Submissions())
    app.jinja_env.globals["new_form_id"] = lambda: secrets.token_urlsafe(16)
    app.before_request(_answer_repetition)
    app.after_request(_remember_answer)
    app.teardown_request(lambda _error: _finish(None))


def identify_by(identify: Callable[[], object]) -> None:
    """It tells whose session this is. An answer is repeated only while that is still the same."""
    service(_Submissions).identify = identify


def _answer_repetition() -> ResponseReturnValue | None:
    # Reading any other body here would fix its limit before its route has set one.
    is_form = request.method == "POST" and request.mimetype in FORM_TYPES
    if not (is_form and request.endpoint and request.form.get(FORM_ID)):
        return None
    known, key, digest = service(_Submissions), browser_key(request.form[FORM_ID]), _digest()
    answer: _Answer | None = None
    while not answer and (first := known.running.get((key, digest))):
        answer = first.answer.get()
    last = known.sent.get(key) or b""
    if not answer and last.endswith(digest) and not (answer := known.answers.get(last)):
        flash(_("This form was sent before. Nothing was done again."), "warning")
        return go_back()
    if answer and _take_session(answer):
        return Response(answer.body, answer.status, answer.headers)
    g.submission = known.running[key, digest] = _Running(key, digest, copy.deepcopy(dict(session)))
    return None


def _digest() -> bytes:
    """It includes the form's id, which is not stored, so it gives away no password or answer."""
    files = [(name, file.filename, off_loop(_hash, file)) for name, file in request.files.items(multi=True)]
    sent = request.full_path, list(request.form.items(multi=True)), files
    return hashlib.sha256(msgspec.msgpack.encode(sent)).digest()


def _hash(file: FileStorage) -> bytes:
    digest: bytes = hashlib.file_digest(file.stream, "sha256").digest()  # type: ignore[call-overload]
    file.stream.seek(0)
    return digest


def _take_session(answer: _Answer) -> bool:
    """Change the session as the first submission did, unless its sign-in has ended since."""
    before = dict(session)
    for name in answer.session_removed:
        session.pop(name, None)
    session.update(copy.deepcopy(answer.session_set))
    if service(_Submissions).identify() == answer.identity:
        return True
    session.clear()
    session.update(before)
    return False


def _remember_answer(response: Response) -> Response:
    running: _Running | None = g.get("submission")
    # A download, or an answer for a script, leaves the page in place: the next press is meant.
    is_page = response.mimetype == "text/html" and response.is_sequence and response.status_code != 204
    if not (running and is_page and g.get("csrf_valid")):
        return response
    known, before = service(_Submissions), running.session_before
    generate_csrf()  # a cleared session becomes a known browser at once, in case this answer does arrive
    answer = _Answer(
        response.get_data(),
        response.status_code,
        list(response.headers),
        copy.deepcopy({name: value for name, value in session.items() if before.get(name) != value}),
        before.keys() - session.keys(),
        known.identify(),
    )
    if response.status_code < 400 and not g.get("refused"):  # what failed may be tried again
        known.answers.put(running.key + running.digest, answer, len(answer.body) + _OVERHEAD_BYTES)
        for key in {running.key, browser_key(request.form[FORM_ID])}:
            known.sent.put(key, running.key + running.digest)
    _finish(answer)
    return response


def _finish(answer: _Answer | None) -> None:
    if running := g.pop("submission", None):
        del service(_Submissions).running[running.key, running.digest]
        running.answer.set(answer)
