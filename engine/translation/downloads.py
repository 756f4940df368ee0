"""The translators that are being fetched, and how far each has come."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from engine.models import store
from engine.settings import EngineSettings

STEP = 5
"""Progress is told in steps of so many percent."""


class Downloads:
    def __init__(self, settings: EngineSettings, progressed: Callable[[], None]) -> None:
        self._settings, self._progressed = settings, progressed
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self.percent: dict[str, int] = {}

    def obtain(self, name: str) -> bool:
        """Waits until it is on disk, or raises ModelUnavailable. True if this call fetched it."""
        with self._locks[name]:
            if store.cached(name, self._settings):
                return False
            try:
                self._note(name, 0.0)
                store.obtain(name, self._settings, partial(self._note, name))
            finally:
                del self.percent[name]
            return True

    def _note(self, name: str, share: float) -> None:
        percent = min(int(100 * share) // STEP * STEP, 100 - STEP)  # the conversion is still to come
        if percent != self.percent.get(name):
            self.percent[name] = percent
            self._progressed()
