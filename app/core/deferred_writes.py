"""Writes that a full disk must not stop: they wait in memory, and are made in order once there is room."""

import logging
import sqlite3
from collections.abc import Callable, Hashable

from app.core.context import service
from app.core.database import storage_failure

log = logging.getLogger(__name__)

REMEMBERED_S = 3
"""How long a failed write that cannot wait, such as one of audio, counts as a problem."""


class DeferredWrites:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._waiting: dict[Hashable, Callable[[], object]] = {}
        self._cause: str | None = None
        self._failed_at = float("-inf")

    @property
    def problem(self) -> str | None:
        return self._cause

    @property
    def behind(self) -> bool:
        return bool(self._waiting)

    def write(self, key: Hashable, action: Callable[[], object]) -> None:
        """Now if possible. A waiting action gives way to a later one with the same key."""
        if self._waiting or not self.attempt(action):
            self.postpone(key, action)

    def postpone(self, key: Hashable, action: Callable[[], object]) -> None:
        self._waiting.pop(key, None)
        self._waiting[key] = action

    def attempt(self, action: Callable[[], object]) -> bool:
        """False if the disk did not take it."""
        try:
            action()
        except (sqlite3.Error, OSError) as error:
            if not (cause := storage_failure(error)):
                raise
            self.failed(cause)
            return False
        return True

    def failed(self, cause: str) -> None:
        if not self._cause:
            log.error("Nothing can be stored: %s. Captions go on, and are stored once that is mended.", cause)
        self._cause, self._failed_at = f"Nothing can be stored: {cause}.", self._clock()

    def catch_up(self) -> None:
        for key, action in list(self._waiting.items()):
            try:
                if not self.attempt(action):
                    return
            except Exception:
                log.exception("A write that had waited failed")
            if self._waiting.get(key) is action:
                del self._waiting[key]
        if self._cause and not self._waiting and self._clock() - self._failed_at >= REMEMBERED_S:
            log.warning("Everything that waited is stored.")
            self._cause = None


def writes() -> DeferredWrites:
    return service(DeferredWrites)
