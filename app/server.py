"""Runs the app on gevent's web server. The standard library must be patched before this is imported."""

import contextlib
import errno
import logging
import signal
import socket
import ssl
from collections.abc import Callable
from typing import Any

import click
import gevent
from filelock import FileLock, Timeout
from flask import Flask
from gevent import pywsgi
from gevent.event import Event

from app.accounts.routes import setup_path
from app.context import services
from app.factory import create_app
from app.live.service import live
from app.settings import Settings
from engine.bus import Bus
from engine.errors import AudimaxError

log = logging.getLogger(__name__)


class _Handler(pywsgi.WSGIHandler):  # type: ignore[misc]
    def log_error(self, msg: str, *args: object) -> None:
        """Its messages about malformed requests name the client's address."""


class _Server(pywsgi.WSGIServer):  # type: ignore[misc]
    """Keeps students' addresses out of every log."""

    handler_class = _Handler
    environ_class = pywsgi.SecureEnviron

    def handle(self, sock: socket.socket, address: Any) -> None:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # captions are small, and must not wait
        super().handle(sock, address)

    def wrap_socket_and_handle(self, client_socket: socket.socket, address: Any) -> None:
        with contextlib.suppress(OSError):  # a failed handshake, which gevent would print with the address
            super().wrap_socket_and_handle(client_socket, address)


def serve(settings: Settings, demo: bool, bus: Bus | None = None) -> None:
    tls, listener = _tls(settings), _listen(settings)
    settings.port = listener.getsockname()[1]
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(settings.data / "server.lock", blocking=False):
            app = create_app(settings, bus)
            with app.app_context():
                _run(app, _Server(listener, app, log=None, **tls), demo)
    except Timeout:
        raise AudimaxError(f"Another server is using {settings.data}: stop it, or pass --data.") from None


def _run(app: Flask, server: _Server, demo: bool) -> None:
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        gevent.signal_handler(number, stopping.set)
    live().start()
    try:
        server.start()
        gevent.spawn(_repeat, app, live().tick, 1)
        address = services().settings.address
        _say(f"Audimax is at {address}")
        if path := setup_path():
            _say(f"Create the administrator (this link works once): {address}{path}")
        if demo:
            from app.live.demo import Demo

            player = Demo(live())
            gevent.spawn(_repeat, app, player.play, 0.1)
            _say(f"Watch the demo lecture: {address}/j/{player.course.shown_code}")
        announced = False
        while not stopping.wait(0.1):
            outage, ready = live().engine.outage, live().engine.ready
            if outage and outage.fatal:
                raise AudimaxError(outage.reason)
            if ready and not announced:
                announced = True
                _say(f"Ready: {ready.speech_model} on {ready.device}, for up to {ready.capacity} at once.")
    finally:
        # Running lectures stay running in the database. Their senders resume them after a restart.
        server.close()
        services().bus.stop()


def _repeat(app: Flask, step: Callable[[], None], every_s: float) -> None:
    while True:
        try:
            with app.app_context():
                step()
        except Exception:
            log.exception("%s failed", step.__qualname__)
        gevent.sleep(every_s)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        cause = (
            "the port is in use, so choose another with --port" if error.errno == errno.EADDRINUSE else error
        )
        raise AudimaxError(f"Cannot listen on {settings.host}:{settings.port}: {cause}.") from error
    listener.setblocking(False)
    return listener


def _tls(settings: Settings) -> dict[str, ssl.SSLContext]:
    if settings.tls_cert is None:
        return {}
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key)
    except ssl.SSLError as error:
        raise AudimaxError(
            f"{settings.tls_cert} and {settings.tls_key} are no PEM certificate and its key."
        ) from error
    return {"ssl_context": context}


def _say(text: str) -> None:
    click.echo(text, err=True)
