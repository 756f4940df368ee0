"""A worker's end of the Redis bus: it passes messages between Redis and an engine in a child process.

This process loads no model, so it keeps answering however busy the engine is.
"""

import contextlib
import logging
import secrets
import threading
import time

import redis
from msgspec import msgpack
from msgspec.structs import replace

from engine.bus import Bus
from engine.bus import messages as m
from engine.bus.mailbox import BEAT_S, SERVER, VERSION, Mailbox, key_of
from engine.bus.names import Beginning, Ending, name_of
from engine.bus.redis_client import require_fit
from engine.errors import AudimaxError

log = logging.getLogger(__name__)

COMMANDS: msgpack.Decoder[list[m.Command]] = msgpack.Decoder(list[m.Command])
LAST_WORDS_S = 5


class Relay:
    def __init__(self, client: redis.Redis, engine: Bus, name: str) -> None:
        self._client, self._engine, self._name = client, engine, name
        self._lock = threading.Lock()
        """Guards the next three."""
        self._state: m.Ready | m.Unavailable = m.Unavailable("The models are loading.")
        self._mailbox: Mailbox[m.Command] | None = None
        self._closing: dict[str, bool] = {}
        """For each stream and job that the engine has, whether it is a stream that was closed."""
        self._stop_at: float | None = None
        self._said = ""

    def run(self) -> None:
        """Until `stop`. Raises AudimaxError if Redis or the engine cannot be used from the start."""
        with contextlib.suppress(redis.RedisError):  # it may not be up yet
            require_fit(self._client)
        self._engine.start(self._on_event)
        try:
            while self._stop_at is None:
                if isinstance(state := self._state, m.Ready):
                    self._join()
                elif state.fatal:
                    raise AudimaxError(state.reason)
                time.sleep(BEAT_S / 5)
        finally:
            self._engine.stop()

    def stop(self) -> None:
        """Lectures that have ended are finished, since their senders have let the audio go.
        The others are handed back. Safe in a signal handler."""
        self._stop_at = time.monotonic() + LAST_WORDS_S

    def _join(self) -> None:
        try:
            if self._client.exists(key_of(SERVER)):
                require_fit(self._client)
                self._serve(Mailbox(self._client, f"{self._name}/{secrets.token_hex(4)}", COMMANDS, SERVER))
                return
            self._say(f"Waiting for a server of Audimax {VERSION} on this Redis database.")
        except redis.ResponseError as error:
            shut_out = str(error).startswith(("NOGROUP", "UNBLOCKED"))
            self._say("The server has lost touch with this worker." if shut_out else f"Redis says: {error}")
        except (redis.RedisError, AudimaxError) as error:
            self._say(f"Out of touch: {error}")
        time.sleep(BEAT_S)

    def _serve(self, mailbox: Mailbox[m.Command]) -> None:
        with self._lock:
            if isinstance(ready := self._state, m.Ready):
                self._mailbox = mailbox
                mailbox.send(SERVER, replace(ready, first=True))
                self._say(
                    f"Ready: {ready.speech_model} on {ready.device}, for up to {ready.capacity} at once."
                )
        try:
            while self._mailbox and not self._done():
                for _sender, commands in mailbox.receive():
                    for command in commands:
                        self._pass_on(command)
        finally:
            with self._lock:
                self._mailbox = None
                names, self._closing = self._closing, {}
            for name in names:
                self._engine.send(m.Cancel(name))
            mailbox.send(SERVER, m.Unavailable("It was stopped." if self._stop_at else "It lost touch."))
            mailbox.close()

    def _done(self) -> bool:
        with self._lock:
            return bool(
                self._stop_at and (time.monotonic() > self._stop_at or not any(self._closing.values()))
            )

    def _pass_on(self, command: m.Command) -> None:
        with self._lock:
            if not self._mailbox:
                return
            self._note(command)
            self._engine.send(command)

    def _on_event(self, event: m.Event) -> None:
        with self._lock:
            self._note(event)
            if self._mailbox:
                self._mailbox.send(SERVER, event)
            if isinstance(event, m.Ready):
                self._state = event
            elif isinstance(event, m.Unavailable):
                self._state, self._mailbox, self._said = event, None, ""

    def _note(self, message: m.Message) -> None:
        if isinstance(message, Beginning):
            self._closing[name_of(message)] = False
        elif isinstance(message, Ending):
            self._closing.pop(name_of(message), None)
        elif isinstance(message, m.Close) and message.stream in self._closing:
            self._closing[message.stream] = True

    def _say(self, text: str) -> None:
        if text != self._said:
            self._said = text
            log.info("%s", text)
