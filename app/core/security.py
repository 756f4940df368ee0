"""The secret key, cookies, CSRF protection, response headers, rate limits and the reverse proxy."""

import hmac
import ipaddress
import secrets
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask.sessions import SecureCookieSessionInterface, SessionMixin
from flask_limiter import Limiter
from flask_wtf.csrf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix

from app.core import refilling, submissions
from app.core.forms import read_large_form
from app.core.rates import Counts
from app.core.settings import Settings

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=(), geolocation=()",
    "Cache-Control": "no-store",
}
LARGEST_REQUEST = 1024 * 1024
"""A route that takes uploads raises `request.max_content_length` for itself."""
ANY_ROUTE = "60000/minute"
"""For a route with no limit of its own: once a second for each of 1,000 students behind one address."""

_ADDRESS_KEY = secrets.token_bytes(32)


def visitor_key() -> str:
    return address_key(request.remote_addr or "")


def address_key(address: str) -> str:
    """Tells addresses apart for rate limits without revealing them, even in a log."""
    if ":" in address and "." not in address:  # one IPv6 subscriber holds a whole /64
        address = str(ipaddress.ip_network(f"{address.partition('%')[0]}/64", strict=False))
    return hmac.new(_ADDRESS_KEY, address.encode(), "sha256").hexdigest()[:16]


csrf = CSRFProtect()
limiter = Limiter(visitor_key, default_limits=[ANY_ROUTE], storage_uri=f"{Counts.STORAGE_SCHEME[0]}://")


class Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def should_set_cookie(self, app: Flask, session: SessionMixin) -> bool:
        """Only a page prolongs it. A script's slow answer would put an old cookie over a new sign-in."""
        return session.modified or (session.permanent and "text/html" in request.headers.get("Accept", ""))


def install(app: Flask, settings: Settings) -> None:
    app.config.update(
        SECRET_KEY=_secret_key(settings.data / "secret_key"),
        SESSION_COOKIE_NAME="audimax",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
        WTF_CSRF_TIME_LIMIT=None,  # a console stays open for hours; the token ends with the session
    )
    app.session_interface = Sessions()
    app.before_request(read_large_form)
    submissions.install(app)
    refilling.install(app)
    csrf.init_app(app)
    limiter.init_app(app)
    app.after_request(_add_headers)
    if settings.trusted_proxy:
        app.wsgi_app = _behind_proxy(app.wsgi_app, settings.trusted_proxy)  # type: ignore[method-assign, assignment]


def _secret_key(path: Path) -> str:
    path.touch(mode=0o600)
    if not path.read_text():
        path.write_text(secrets.token_hex(32))
    return path.read_text()


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _behind_proxy(
    direct: WSGIApplication, proxy: ipaddress.IPv4Network | ipaddress.IPv6Network
) -> WSGIApplication:
    forwarded = ProxyFix(direct, x_for=1, x_proto=1, x_host=1)

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        peer = ipaddress.ip_address(environ["REMOTE_ADDR"].removeprefix("::ffff:"))
        return (forwarded if peer in proxy else direct)(environ, start_response)

    return dispatch
