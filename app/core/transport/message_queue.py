"""Flask-SocketIO's message queue on Redis, from the main process to those that hold readers.

It carries JSON. Unlike the library's own, it never makes an emit wait for Redis, and it counts its
messages, so that a listener knows when some were dropped.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import gevent
import msgspec
import redis
import socketio
from gevent.event import Event
from pydantic import SecretStr

from app.core.transport.internals import Rooms
from engine.bus.redis_client import redis_client

log = logging.getLogger(__name__)

BEAT_S = 0.5
GATHER_S = 0.01
"""The pause after a batch. A round trip to Redis costs more than all else that a caption needs."""
SILENT_S = 2
"""Since a batch goes out with each beat, even an empty one, this much silence is a broken connection."""
MOST_UNSENT = 10_000

_QUIET = logging.Logger(__name__, logging.CRITICAL)  # the library would log two lines for each lost batch


class Batch(msgspec.Struct):
    messages: list[msgspec.Raw]
    count: int
    """Of all messages up to the last of these."""
    stored: bool
    """Whether listeners find all captions so far in the live log."""


class _Queue(socketio.RedisManager, Rooms):  # type: ignore[misc]
    def __init__(self, url: SecretStr, channel: str, write_only: bool) -> None:
        socketio.RedisManager.__init__(self, url.get_secret_value(), channel, write_only, _QUIET)
        self.redis = redis_client(url)

    def _redis_connect(self) -> None:
        """The client connects by itself, whenever it has to."""

    def initialize(self) -> None:
        """The library calls this at the first connection, but the queue must work before that."""


class Publisher(_Queue):
    def __init__(self, url: SecretStr, channel: str, namespace: str) -> None:
        """Only broadcasts in `namespace` are published."""
        super().__init__(url, channel, write_only=True)
        self.works = True
        self._namespace, self._count, self._waiting = namespace, 0, Event()
        self._unsent: deque[msgspec.Raw] = deque(maxlen=MOST_UNSENT)

    def emit(self, event: str, data: Any, namespace: str, room: Any = None, **options: Any) -> None:
        to_one = isinstance(room, str) and self.is_sid_room(namespace, room)
        if to_one or namespace != self._namespace:
            options["ignore_queue"] = True
        super().emit(event, data, namespace, room, **options)

    def run(self, all_stored: Callable[[], bool]) -> None:
        while True:
            self._waiting.wait(BEAT_S)
            self._waiting.clear()
            batch = Batch(list(self._unsent), self._count, all_stored())
            self._unsent.clear()
            works = super()._publish(batch) is not None
            if works != self.works:
                log.warning(
                    "Redis reaches the readers again." if works else "Redis does not reach the readers."
                )
            self.works = works
            gevent.sleep(GATHER_S if works else BEAT_S)

    def _publish(self, data: dict[str, Any]) -> None:
        if data["method"] == "emit":
            self._unsent.append(msgspec.Raw(msgspec.json.encode(data)))
            self._count += 1
            self._waiting.set()


class Listener(_Queue):
    def __init__(self, url: SecretStr, channel: str) -> None:
        super().__init__(url, channel, write_only=False)
        self.all_stored = True
        self._count, self._heard_at = 0, float("-inf")
        self._on_loss: Callable[[], None] = lambda: None

    @property
    def works(self) -> bool:
        return time.monotonic() - self._heard_at < SILENT_S

    def run(self, on_loss: Callable[[], None]) -> None:
        """`on_loss` is called before anything that follows a gap is emitted."""
        self._on_loss = on_loss
        self._thread()

    def _publish(self, data: dict[str, Any]) -> None:
        """What this process emits is for its own readers."""

    def _listen(self) -> Iterator[msgspec.Raw]:
        for batch in self._batches():
            self._heard_at, self.all_stored = time.monotonic(), batch.stored
            new = batch.count - self._count  # a batch may be published twice
            self._count = max(self._count, batch.count)
            if new > len(batch.messages):
                self._on_loss()
            if new > 0:
                yield from batch.messages
            gevent.sleep(0)

    def _batches(self) -> Iterator[Batch]:
        while True:
            try:
                with self.redis.pubsub() as subscription:
                    subscription.subscribe(self.channel)
                    while message := subscription.get_message(timeout=SILENT_S):
                        if message["type"] == "message":
                            yield msgspec.json.decode(message["data"], type=Batch)
            except (redis.RedisError, OSError):
                gevent.sleep(BEAT_S)
