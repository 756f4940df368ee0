"""The frame around every page: navigation, slots that other features fill, errors, addresses."""

import ipaddress
import socket
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import psutil
import segno
from flask import Blueprint, Flask, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from markupsafe import Markup
from werkzeug.exceptions import HTTPException
from werkzeug.routing import IntegerConverter
from werkzeug.wrappers import Response

from app.core import refilling
from app.core.context import provide, service, settings
from app.core.i18n import LOCALE_COOKIE, LOCALES, N_, _
from engine.errors import AudimaxError

T = TypeVar("T")

COOKIE_SECONDS = 365 * 24 * 3600
ERROR_TEXTS = {
    403: N_("Your account may not open this page."),
    404: N_("There is nothing at this address."),
    413: N_("That is more data than the server accepts."),
    429: N_("Too many attempts. Wait a minute, then try again."),
    500: N_("Something went wrong on the server."),
}

blueprint = Blueprint("pages", __name__)


@dataclass(frozen=True)
class Link:
    label: str
    """Marked with `N_`."""
    endpoint: str
    roles: Collection[str] | None = None
    """Who sees it; None for everybody."""
    order: int = 50


@dataclass
class _Frame:
    links: dict[str, list[Link]] = field(default_factory=dict)
    slots: dict[str, list[str]] = field(default_factory=dict)


class RowId(IntegerConverter):
    regex = r"[0-9]{1,18}"  # SQLite's integers have 64 bits


def install(app: Flask) -> None:
    app.url_map.converters["int"] = RowId
    provide(_Frame())
    app.jinja_env.globals.update(links=_links, slot=_slot, qr_code=qr_code, public_url=public_url)
    app.register_blueprint(blueprint)


def add_link(place: str, link: Link) -> None:
    """Add to a navigation: "main", "footer", or one that a feature shows with `links(place)`."""
    service(_Frame).links.setdefault(place, []).append(link)


def fill_slot(name: str, template: str) -> None:
    """Render `template` wherever a page says `slot(name, ...)`, with the values that it passes."""
    service(_Frame).slots.setdefault(name, []).append(template)


def found(value: T | None) -> T:
    if value is None:
        abort(404)
    return value


def local_path(address: str | None, fallback: str = "/") -> str:
    """`address` if it is a path on this site: a link must not send people elsewhere."""
    if address and address.startswith("/") and address.isprintable() and address[1:2] not in ("/", "\\"):
        return address
    return fallback


def go_back() -> Response:
    """To the page that holds the submitted form. Where that was a POST's answer, `back` can name it."""
    page = request.args.get("back") or (request.referrer or "").removeprefix(request.host_url[:-1])
    return redirect(local_path(page), 303)


def remember(response: Response, name: str, value: str) -> Response:
    response.set_cookie(name, value, COOKIE_SECONDS, secure=request.is_secure, httponly=True, samesite="Lax")
    return response


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def network_address() -> str | None:
    """This machine's address on the local network, if the server listens on all addresses."""
    if settings().host not in ("0.0.0.0", "::"):
        return None
    interfaces = psutil.net_if_stats()
    addresses = (
        address.address
        for name, assigned in psutil.net_if_addrs().items()
        for address in assigned
        if address.family == socket.AF_INET and name in interfaces and interfaces[name].isup
    )
    return next((address for address in addresses if not address.startswith(("127.", "169.254."))), None)


def public_url(path: str) -> str:
    """The address at which other people's devices reach `path`."""
    if configured := settings().public_url:
        return str(configured).rstrip("/") + path
    if is_loopback(request.host_url) and (address := network_address()):
        return f"{request.scheme}://{address}:{settings().port}{path}"
    return request.host_url.rstrip("/") + path


def qr_code(url: str) -> str:
    """A data URI for an `img`."""
    return segno.make_qr(url, error="m").svg_data_uri(omitsize=True, light="white")


@blueprint.get("/interface/<code>")
def choose_locale(code: str) -> Response:
    if code not in LOCALES:
        abort(404)
    return remember(redirect(local_path(request.args.get("next"))), LOCALE_COOKIE, code)


@blueprint.app_errorhandler(HTTPException)
def show_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    if isinstance(error, CSRFError):
        text = _("The form has expired. Go back, reload the page and try again.")
    else:
        text = _(ERROR_TEXTS[status]) if status in ERROR_TEXTS else str(error.description)
    return _error_answer(status, text), status, error_headers(error)


def error_headers(error: HTTPException) -> list[tuple[str, str]]:
    """Such as Retry-After, for an answer with a body of our own."""
    return [header for header in error.get_headers() if header[0] != "Content-Type"]


@blueprint.app_errorhandler(AudimaxError)
def show_refusal(error: AudimaxError) -> ResponseReturnValue:
    """A refused form leads back to its page, with the cause on top and what was typed."""
    if request.method == "POST" and request.referrer and not _wants_json():
        refilling.refuse(str(error))
        return go_back()
    return _error_answer(400, str(error)), 400


def _wants_json() -> bool:
    return request.accept_mimetypes.best == "application/json"


def _error_answer(status: int, text: str) -> str | dict[str, str]:
    return {"error": text} if _wants_json() else render_template("error.html", status=status, text=text)


def _links(place: str, role: str | None = None) -> list[Link]:
    links = service(_Frame).links.get(place, [])
    shown = (link for link in links if link.roles is None or role in link.roles)
    return sorted(shown, key=lambda link: link.order)


def _slot(name: str, **values: Any) -> Markup:
    templates = service(_Frame).slots.get(name, [])
    return Markup("".join(render_template(template, **values) for template in templates))
