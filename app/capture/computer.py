"""Keeps a hall connected, and its source open exactly while the server orders capture."""

import contextlib
import functools
import logging
import random
import secrets
import threading
import time
from pathlib import Path
from typing import Any

import msgspec
import socketio

from app.capture.client import Client
from app.capture.outbox import Order, Outbox
from app.capture.sources import File, Source
from engine.errors import AudimaxError

log = logging.getLogger(__name__)

HALL = "/hall"
RETRY_S = (0.5, 1, 2, 3)
LAST_WORDS_S = 5
"""How long a file's end is waited on, in case the server asks for it again."""


class HallComputer:
    def __init__(
        self, server: str, key: str, source: Source, take_over: bool = False, ca_file: Path | None = None
    ) -> None:
        self._server, self._source = server, source
        self._auth = {"key": key, "name": secrets.token_urlsafe(16), "take_over": take_over}
        self._socket_options = {"sslopt": {"ca_certs": str(ca_file)}} if ca_file else {}
        self._client: Client | None = None
        self._outbox = Outbox(functools.partial(self._send, "audio"))
        self._changed = threading.Condition()
        """Guards the outbox, and wakes whoever waits for an order or the end."""
        self._stopped = threading.Event()
        self._failure: BaseException | None = None
        self._check_wanted = False
        self._said: dict[str, str] = {}

    def run(self) -> None:
        """Until `stop`, the end of a file, or the server's refusal, which is raised."""
        for work in (self._stay_connected, self._capture):
            threading.Thread(target=self._guarded, args=[work], daemon=True).start()
        try:
            while not self._stopped.wait(0.5):  # on Windows, an endless wait does not see Ctrl-C
                pass
        finally:
            self.stop()
            if self._client:
                self._client.hang_up()
        if self._failure:
            raise self._failure

    def stop(self, failure: BaseException | None = None) -> None:
        with self._changed:
            self._failure = self._failure or failure
            self._outbox.obey(Order())
            self._stopped.set()
            self._changed.notify_all()

    def _guarded(self, work: Any) -> None:
        try:
            work()
        except Exception as error:
            self.stop(error)

    def _stay_connected(self) -> None:
        failures = 0
        while not self._stopped.is_set():
            client, lost = self._new_client()
            try:
                client.connect(
                    self._server,
                    auth=self._auth,
                    transports=["websocket"],
                    namespaces=[HALL],
                    wait_timeout=10,
                )
                self._client, failures = client, 0
                self._auth["take_over"] = False  # or two computers would push each other out for ever
                client.emit("ready", {}, HALL)
            except socketio.exceptions.SocketIOError as error:
                self._say("server", f"Cannot reach {self._server}: {_root_cause(error)}. Trying again.")
            else:
                self._say("server", f"Connected to {self._server}.")
                while client.eio.state == "connected" and not lost.wait(1):
                    pass
                self._say("server", "The connection is lost. Trying again.")
            with self._changed:
                self._outbox.in_touch = False
            client.hang_up()
            # Not all halls at the same instant, after the server has restarted.
            self._stopped.wait(RETRY_S[min(failures, len(RETRY_S) - 1)] * random.uniform(0.7, 1.3))
            failures += 1

    def _new_client(self) -> tuple[Client, threading.Event]:
        """One a connection, so that nothing queued for an old one is sent over a new one."""
        client = Client(
            reconnection=False, handle_sigint=False, websocket_extra_options=dict(self._socket_options)
        )
        lost = threading.Event()
        client.on("order", self._obey, HALL)
        client.on("settled", self._settle, HALL)
        client.on("check", self._want_check, HALL)
        client.on("disconnect", lambda _reason: lost.set(), HALL)
        client.on("connect_error", self._refused, HALL)
        client.on("dismissed", lambda note: self.stop(AudimaxError(note["reason"])), HALL)
        client.on(
            "refused", lambda note: self._say("audio", f"The server refused audio: {note['error']}"), HALL
        )
        return client, lost

    def _refused(self, cause: object) -> None:
        if isinstance(cause, dict):  # from the server itself; a network's failure is a string
            self.stop(AudimaxError(cause.get("message", "The server refused the connection.")))

    def _obey(self, payload: object) -> None:
        order = msgspec.convert(payload, Order)
        with self._changed:
            if not self._stopped.is_set():
                self._outbox.obey(order)
            self._changed.notify_all()
        waiting = (
            "Paused. Nothing is captured." if order.lecture else "Waiting for a lecture. Nothing is captured."
        )
        self._say("order", f"Capturing from {self._source.name}." if order.capture else waiting)

    def _settle(self, note: dict[str, int]) -> None:
        with self._changed:
            self._outbox.settle(note["lecture"], note["offset"])
            self._changed.notify_all()

    def _want_check(self, _nothing: object) -> None:
        with self._changed:
            self._check_wanted = True
            self._changed.notify_all()

    def _check(self) -> None:
        self._check_wanted, problem = False, None
        try:
            self._source.check()
        except AudimaxError as error:
            problem = str(error)
        self._send("checked", {"problem": problem})

    def _send(self, event: str, payload: dict[str, object]) -> None:
        with contextlib.suppress(socketio.exceptions.SocketIOError):  # it is sent again after reconnecting
            if self._client:
                self._client.emit(event, payload, HALL)

    def _capture(self) -> None:
        while not self._stopped.is_set():
            with self._changed:
                self._changed.wait_for(
                    lambda: self._outbox.order.capture or self._check_wanted or self._stopped.is_set()
                )
                order = self._outbox.order
            # On this thread, since a sound card must not be looked up anew while it is open.
            if self._check_wanted and not order.capture:
                self._check()
            elif order.capture and self._capture_take(order):
                with self._changed:
                    self._changed.wait_for(lambda: self._outbox.in_touch)
                    self._changed.wait_for(lambda: not self._outbox.chunks, LAST_WORDS_S)
                self._say("order", f"{self._source.name} has ended.")
                self.stop()

    def _capture_take(self, order: Order) -> bool:
        """Until the next pause, after which the source is opened anew, so that its buffers hold nothing
        that was said meanwhile. True if the source has ended."""

        def superseded() -> bool:
            latest = self._outbox.order
            return (latest.lecture, latest.take, latest.capture) != (order.lecture, order.take, True)

        heard_at, interrupted = time.monotonic(), False
        while not superseded():
            try:
                with contextlib.closing(self._source.listen()) as audio:
                    for pcm in audio:
                        with self._changed:
                            if superseded():
                                return False
                            if interrupted:
                                self._outbox.skip(time.monotonic() - heard_at)
                                self._say("source", f"{self._source.name} is back.")
                            self._outbox.push(pcm)
                        heard_at, interrupted = time.monotonic(), False
                return True
            except AudimaxError as error:
                if isinstance(self._source, File):
                    raise
                self._say("source", f"{error} Trying again.")
                interrupted = True
                with self._changed:
                    self._changed.wait_for(superseded, 1)
        return False

    def _say(self, topic: str, text: str) -> None:
        """Once, however often it stays true."""
        if self._said.get(topic) != text and not self._stopped.is_set():
            self._said[topic] = text
            log.info(text)


def _root_cause(error: BaseException) -> str:
    """The library says no more than "Connection error"."""
    while (earlier := error.__cause__ or error.__context__) and not isinstance(error, OSError):
        error = earlier
    return str(getattr(error, "strerror", None) or error).partition(" -+-+-")[0][:200].rstrip(". ")
