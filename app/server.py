"""Runs the app on gevent's web server. The standard library must be patched before this is imported."""

import contextlib
import errno
import logging
import secrets
import signal
import socket
import ssl
from collections.abc import Iterator

import click
import gevent
from flask import Flask
from gevent.event import Event

from app.campus.accounts.routes import setup_path
from app.core.context import services
from app.core.engine_state import engine_state
from app.core.locking import server_lock
from app.core.scheduler import scheduler
from app.core.settings import Settings
from app.core.sockets import READ
from app.core.transport.http import WebServer
from app.core.transport.internals import most_sockets
from app.core.transport.message_queue import Publisher
from app.core.transport.process import log_to_stderr, raise_open_file_limit, shorten_pauses
from app.factory import create_app, start
from app.live import control
from app.live.reader_processes.supervisor import Supervisor
from engine.bus import Bus
from engine.errors import AudimaxError

log = logging.getLogger(__name__)

FEWEST_SOCKETS = 2000
"""Below this, a hall of 1,000 behind one address would not fit."""


def serve(settings: Settings, demo: bool, bus: Bus | None = None) -> None:
    log_to_stderr()
    raise_open_file_limit()
    queue, tls, listener = _queue(settings), _tls(settings), _listen(settings)
    settings.port = listener.getsockname()[1]
    with server_lock(settings.data):
        app = create_app(settings, bus, queue=queue)
        server = WebServer(listener, app, settings.trusted_proxy is not None, **tls)
        with app.app_context(), _reader_processes(app, server, queue):
            _run(app, server, demo)


def _queue(settings: Settings) -> Publisher | None:
    if settings.processes == 1:
        return None
    if settings.redis_url is None:
        raise AudimaxError("Several processes share their readers through Redis: set AUDIMAX_REDIS_URL.")
    if settings.tls_cert:
        raise AudimaxError(
            "An encrypted connection cannot be handed to another process: "
            "with several processes, leave HTTPS to a reverse proxy and unset AUDIMAX_TLS_CERT."
        )
    # A channel of its own, since all databases of one Redis share their channels.
    return Publisher(settings.redis_url, f"audimax:readers:{secrets.token_hex(8)}", READ)


@contextlib.contextmanager
def _reader_processes(app: Flask, server: WebServer, queue: Publisher | None) -> Iterator[None]:
    if queue is None:
        yield
        return
    supervisor = Supervisor(app, queue, services().settings.processes)
    server.hand_over = supervisor.hand_over
    try:
        # After a restart all readers come back at once, and would stay with the main process.
        if not supervisor.wait_until_ready():
            log.warning("The reader processes are not ready, so the main one takes readers for now.")
        yield
    finally:
        supervisor.stop()


def _run(app: Flask, server: WebServer, demo: bool) -> None:
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        gevent.signal_handler(number, stopping.set)
    if most_sockets() < FEWEST_SOCKETS:
        log.warning("The limit on open files (ulimit -Hn) leaves room for only %d readers.", most_sockets())
    start(app)
    try:
        shorten_pauses()
        server.start()
        gevent.spawn(scheduler().run)
        address = services().settings.address
        _say(f"Audimax is at {address}")
        if path := setup_path():
            _say(f"Create the administrator (this link works once): {address}{path}")
        if demo:
            from app.live.demo.player import Demo

            player = Demo()
            scheduler().every(1, player.play)
            _say(f"Watch the demo lecture: {address}/j/{player.course.shown_code}?show=both")
        announced = False
        while not stopping.wait(0.1):
            outage, ready = engine_state().outage, engine_state().ready
            if outage and outage.fatal:
                raise AudimaxError(outage.reason)
            if ready and not announced:
                announced = True
                _say(f"Ready: {ready.speech_model} on {ready.device}, for up to {ready.capacity} at once.")
    finally:
        control.shut_down()
        # Running lectures stay running in the database. Their senders resume them after a restart.
        server.close()
        services().bus.stop()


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
