"""The app's end of the Redis bus.

Written with threads, which gevent's patching makes cooperative.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable

import redis
from msgspec import msgpack
from pydantic import SecretStr

from engine.bus import WorkerInfo, deliver
from engine.bus.fleet import Fleet, name_in
from engine.bus.mailbox import BEAT_S, EXPIRES_AFTER_MS, SERVER, Mailbox, Taken
from engine.bus.messages import Command, Event, Ready, Unavailable
from engine.bus.redis_client import redis_client, require_fit
from engine.errors import AudimaxError

log = logging.getLogger(__name__)

LOST_AFTER_S = 2.0
EVENTS: msgpack.Decoder[list[Event]] = msgpack.Decoder(list[Event])
NO_WORKER = "No worker is running."


class RedisBus:
    def __init__(self, url: SecretStr) -> None:
        self._client = redis_client(url)
        self._events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._fleet = Fleet(self._post, self._events.put)
        self._lock = threading.Lock()
        """Guards the fleet. Nothing waits while holding it."""
        self._silent_s: dict[str, float] = {}
        """By address, for each worker of the fleet."""
        self._mailbox: Mailbox[Event] | None = None
        self._outage: str | None = None
        self._stopping = threading.Event()
        self._listener = threading.Thread(target=self._stay_connected, daemon=True)

    def start(self, on_event: Callable[[Event], None]) -> None:
        threading.Thread(target=self._deliver, args=[on_event], daemon=True).start()
        self._listener.start()

    def send(self, command: Command) -> None:
        with self._lock:
            self._fleet.command(command)

    def workers(self) -> list[WorkerInfo]:
        with self._lock:
            return self._fleet.workers()

    def worker_of(self, stream: str) -> tuple[str, Ready] | None:
        return self._fleet.worker_of(stream)

    def stop(self) -> None:
        self._stopping.set()
        self._events.put(None)
        if self._listener.is_alive():
            self._listener.join()

    def _post(self, address: str, command: Command) -> None:
        if self._mailbox:
            self._mailbox.send(address, command)

    def _deliver(self, on_event: Callable[[Event], None]) -> None:
        while event := self._events.get():
            deliver(on_event, event)

    def _stay_connected(self) -> None:
        served_at, ever_served = time.monotonic(), False
        while not self._stopping.is_set():
            try:
                require_fit(self._client)
                self._mailbox, ever_served = Mailbox(self._client, SERVER, EVENTS), True
                self._report(NO_WORKER)
                self._listen(self._mailbox)
            except Taken:  # by a server that was killed, if it expires
                if time.monotonic() - served_at > 2 * EXPIRES_AFTER_MS / 1000:
                    self._report("Another Audimax server is using this Redis database.")
            except AudimaxError as error:
                self._report(str(error), fatal=not ever_served)
            except redis.RedisError as error:
                self._report(f"The connection to Redis has failed: {error}")
            if self._mailbox:
                self._mailbox.close()
                self._mailbox, served_at = None, time.monotonic()
            self._stopping.wait(BEAT_S)

    def _listen(self, mailbox: Mailbox[Event]) -> None:
        while not self._stopping.is_set():
            began = time.monotonic()
            letters = mailbox.receive()
            # Time in which this process or Redis stood still is not held against a worker.
            waited_s = min(time.monotonic() - began, 2 * BEAT_S)
            self._silent_s = {address: seconds + waited_s for address, seconds in self._silent_s.items()}
            with self._lock:
                for address, events in letters:
                    self._read(address, events)
            silent = [address for address, seconds in self._silent_s.items() if seconds > LOST_AFTER_S]
            if silent:
                with self._lock:
                    self._lose(silent, "It does not answer.")
            # A worker that was given up on learns of it in this way, drops its streams and joins anew.
            for address in {*silent, *(address for address, _events in letters)} - self._silent_s.keys():
                mailbox.shut_out(address)

    def _read(self, address: str, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Ready) and (event.first or address in self._fleet):
                self._fleet.announce(address, event)
                self._silent_s[address], self._outage = 0.0, None
            elif not isinstance(event, Unavailable):
                self._fleet.answer(event)
            elif address in self._fleet:
                self._lose([address], event.reason)
        if address in self._fleet:
            self._silent_s[address] = 0.0

    def _lose(self, addresses: list[str], cause: str) -> None:
        for address in addresses:
            log.warning("The worker %s is gone. %s", name_in(address), cause)
            del self._silent_s[address]
        self._fleet.lose(addresses, f"The worker {name_in(addresses[0])} is gone. {cause}")

    def _report(self, reason: str, fatal: bool = False) -> None:
        """There is no worker, for this reason."""
        if reason == self._outage:
            return
        self._outage = reason
        if not fatal:
            log.warning("%s", reason)
        with self._lock:
            if self._silent_s:
                self._fleet.lose(list(self._silent_s), reason)
                self._silent_s = {}
            else:
                self._events.put(Unavailable(reason, fatal))
