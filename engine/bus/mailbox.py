"""A Redis stream that one process reads, through a consumer group, and that any may write to.

Only its owner keeps it from expiring, and writers never create it. So nothing outlasts a reader that
has died, and deleting a mailbox shuts its owner out. After any error a mailbox is of no more use,
since nobody knows what was lost.
"""

import contextlib
import queue
import secrets
import threading
import time
from collections import defaultdict
from importlib.metadata import version
from typing import Any, Generic, TypeVar

import redis
from msgspec import DecodeError, msgpack

from engine.bus.messages import Message

T = TypeVar("T")

SERVER = "server"
"""The app's address."""
VERSION = version("audimax")
"""Part of every key, since messages change from one version to the next."""
BEAT_S = 0.25
GATHER_S = 0.01
"""The rest after a letter. A lone message goes at once, and a crowd shares round trips."""
EXPIRES_AFTER_MS = 4000


def key_of(address: str) -> str:
    return f"audimax:{VERSION}:{address}"


class Taken(redis.RedisError):
    """The address has a mailbox already."""


class Mailbox(Generic[T]):
    def __init__(
        self,
        client: redis.Redis,
        address: str,
        decoder: msgpack.Decoder[list[T]],
        beats_to: str | None = None,
    ) -> None:
        """`beats_to` gets a letter every `BEAT_S`, if need be an empty one."""
        self._client, self._address, self._decoder, self._beats_to = client, address, decoder, beats_to
        self._key, self._group = key_of(address), secrets.token_hex(8)
        self._outbox: queue.SimpleQueue[tuple[str, Message] | None] = queue.SimpleQueue()
        self._failure: redis.RedisError | None = None
        self._read: list[bytes] = []
        client.transaction(self._create, self._key)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def send(self, address: str, message: Message) -> None:
        """Never blocks. A message for an address with no mailbox is dropped."""
        self._outbox.put((address, message))

    def receive(self) -> list[tuple[str, list[T]]]:
        """Each letter's sender and messages. Waits `BEAT_S` at most."""
        if self._failure:
            raise self._failure
        batch = self._client.pipeline(transaction=False)
        if self._read:
            batch.xdel(self._key, *self._read)
        batch.pexpire(self._key, EXPIRES_AFTER_MS)
        batch.xreadgroup(self._group, "owner", {self._key: ">"}, block=int(1000 * BEAT_S), noack=True)
        # Raised by the pipeline, an error would quote its command, and with it captions.
        answer = _checked(batch.execute(raise_on_error=False))[-1]
        letters = answer[0][1] if answer else []
        self._read = [letter_id for letter_id, _fields in letters]
        try:
            return [
                (fields[b"from"].decode(), self._decoder.decode(fields[b"body"])) for _id, fields in letters
            ]
        except DecodeError:
            raise redis.RedisError(
                "a message cannot be read. Do all machines run the same release?"
            ) from None

    def shut_out(self, address: str) -> None:
        self._client.delete(key_of(address))

    def close(self) -> None:
        """What has been sent still goes out."""
        self._outbox.put(None)
        self._writer.join()
        with contextlib.suppress(redis.RedisError):
            if self._client.xgroup_destroy(self._key, self._group):  # else the address has a new owner
                self._client.delete(self._key)

    def _create(self, transaction: Any) -> None:
        if transaction.exists(self._key):
            raise Taken
        transaction.multi()
        transaction.xgroup_create(self._key, self._group, mkstream=True)
        transaction.pexpire(self._key, EXPIRES_AFTER_MS)

    def _write(self) -> None:
        closed = False
        while not (closed or self._failure):
            waiting: list[tuple[str, Message] | None] = []
            with contextlib.suppress(queue.Empty):
                waiting.append(self._outbox.get(timeout=BEAT_S))
            waiting += [self._outbox.get() for _ in range(self._outbox.qsize())]
            closed = None in waiting
            # One letter for each address, so the busier the bus, the less a message costs.
            letters: dict[str, list[Message]] = defaultdict(list)
            if self._beats_to:
                letters[self._beats_to] = []
            for address, message in filter(None, waiting):
                letters[address].append(message)
            try:
                self._post(letters)
            except redis.RedisError as error:
                self._failure = error
            time.sleep(GATHER_S)

    def _post(self, letters: dict[str, list[Message]]) -> None:
        batch = self._client.pipeline(transaction=False)
        for address, messages in letters.items():
            fields: Any = {"from": self._address, "body": msgpack.encode(messages)}
            batch.xadd(key_of(address), fields, nomkstream=True)
        letter_ids = _checked(batch.execute(raise_on_error=False))
        if self._beats_to and letter_ids[0] is None:
            raise redis.RedisError("the server is gone")


def _checked(answers: list[Any]) -> list[Any]:
    for answer in answers:
        if isinstance(answer, redis.RedisError):
            raise answer
    return answers
