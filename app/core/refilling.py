"""A form that was refused comes back as it was filled in. Its template does nothing for that."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape, unescape
from html.parser import HTMLParser
from urllib.parse import unquote, urljoin

from flask import Flask, Response, flash, g, request, session

from app.core.context import off_loop, provide, service
from app.core.expiring import Expiring
from app.core.forms import browser_key

PASSWORD_FIELDS = frozenset({"password", "current"})
WAIT_S, ROOM_BYTES = 60, 16 * 1024 * 1024
"""For what was typed, between the refusal and the request for the page."""
LONGEST_CAUSE = 1000
"""It travels in the cookie."""
_FIELD_BYTES = 512
_NOT_TYPED = frozenset({"hidden", "password", "file", "submit", "button"})


@dataclass(frozen=True)
class Typed:
    address: str
    """Where it was sent."""
    values: dict[str, list[str]]


class _Refused(Expiring[Typed]):
    """By browser. A long text would not fit into its cookie."""


def install(app: Flask) -> None:
    provide(_Refused(WAIT_S, ROOM_BYTES))
    app.after_request(_refill_page)


def refuse(cause: str) -> None:
    """The cause and this request's form go into the next page that the browser shows."""
    g.refused, cause = True, cause[:LONGEST_CAUSE]
    if ("error", cause) not in session.get("_flashes", ()):  # as after the first half of a double click
        flash(cause, "error")
    if g.get("csrf_valid"):  # otherwise it has not been read, and may be too large for that
        typed = _typed()
        size = sum(
            _FIELD_BYTES + 4 * len(name + each) for name, values in typed.values.items() for each in values
        )
        service(_Refused).put(browser_key(), typed, size)
        session["refused"] = True  # in the cookie, so that a page which the browser drops uses nothing up


def _typed() -> Typed:
    values = {name: values for name, values in request.form.lists() if name not in PASSWORD_FIELDS}
    return Typed(_address(), values)


def _address() -> str:
    return request.script_root + request.full_path.removesuffix("?")


def _refill_page(response: Response) -> Response:
    if response.mimetype != "text/html" or not response.is_sequence:
        return response
    typed = None
    if request.method == "GET" and response.status_code == 200 and session.pop("refused", False):
        typed = service(_Refused).get(browser_key())
    elif response.status_code >= 400 and g.get("csrf_valid"):  # the view shows the form again by itself
        typed = _typed()
    if typed:
        response.set_data(off_loop(refilled, response.get_data(as_text=True), _address(), typed))
    return response


@dataclass
class _Tag:
    name: str
    attributes: dict[str, str]
    start: int
    end: int

    def written(self, **changes: str | bool) -> tuple[int, int, str]:
        """Its place, and its text with these attributes. One that is False goes."""
        pairs = (
            f' {name}="{"" if value is True else escape(value)}"'
            for name, value in {**self.attributes, **changes}.items()
            if value is not False
        )
        return self.start, self.end, f"<{self.name}{''.join(pairs)}>"


@dataclass
class _Form:
    tags: list[_Tag]
    """Its own, and then its controls."""
    folded_in: list[_Tag]


class _Forms(HTMLParser):
    """Finds a page's POST forms, with the places of their tags."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: list[_Form] = []
        self._line_starts = [0, *itertools.accumulate(len(line) + 1 for line in html.split("\n"))]
        self._form: _Form | None = None
        self._folds: list[_Tag] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        line, column = self.getpos()
        start = self._line_starts[line - 1] + column
        attributes = {name: value or "" for name, value in attrs}
        found = _Tag(tag, attributes, start, start + len(self.get_starttag_text() or ""))
        if tag in ("details", "dialog"):
            self._folds.append(found)
        elif tag == "form" and attributes.get("method") == "post":
            self._form = _Form([found], self._folds.copy())
            self.found.append(self._form)
        elif self._form and tag in ("input", "textarea", "select", "option", "button"):
            self._form.tags.append(found)

    def handle_endtag(self, tag: str) -> None:
        if tag in ("details", "dialog"):
            self._folds.pop()
        elif tag == "form":
            self._form = None


def refilled(html: str, address: str, typed: Typed) -> str:
    """The page at `address`, with the values in the form that they came from."""

    def leads_there(form: _Form) -> bool:
        actions = (tag.attributes.get("formaction") for tag in form.tags)
        own = form.tags[0].attributes.get("action", "")
        targets = {unquote(urljoin(address, each)) for each in (own, *actions) if each is not None}
        return unquote(typed.address) in targets

    def likeness(form: _Form) -> int:
        """Forms with one address differ in their hidden values, or in their fields."""
        fields = (tag.attributes for tag in form.tags if tag.attributes.get("name") in typed.values)
        return sum(
            each.get("type") != "hidden" or each.get("value") in typed.values[each["name"]] for each in fields
        )

    if not (form := max(filter(leads_there, _Forms(html).found), key=likeness, default=None)):
        return html
    parts, done = [], 0
    for start, end, text in _replacements(html, form, typed.values):
        parts += [html[done:start], text]
        done = end
    return "".join(parts) + html[done:]


def _replacements(html: str, form: _Form, values: dict[str, list[str]]) -> Iterator[tuple[int, int, str]]:
    for fold in form.folded_in:  # forms.js opens a dialog
        yield fold.written(**{"open" if fold.name == "details" else "data-refused": True})
    chosen, texts = [], {name: iter(each) for name, each in values.items()}
    for tag in form.tags:
        name, kind = tag.attributes.get("name", ""), tag.attributes.get("type")
        if tag.name == "select":
            chosen = values.get(name, [])
        elif tag.name == "option" and chosen:
            label = unescape(html[tag.end : html.index("<", tag.end)]).strip()
            yield tag.written(selected=tag.attributes.get("value", label) in chosen)
        elif not name or "disabled" in tag.attributes or kind in _NOT_TYPED:
            continue
        elif kind in ("checkbox", "radio"):
            yield tag.written(checked=tag.attributes.get("value", "on") in values.get(name, ()))
        elif (
            tag.name in ("input", "textarea") and (text := next(texts.get(name, iter(())), None)) is not None
        ):
            if tag.name == "input":
                yield tag.written(value=text)
            else:  # a browser drops the first line break
                yield tag.end, html.index("</textarea>", tag.end), "\n" + escape(text)
