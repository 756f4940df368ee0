"""The counts behind rate limits, as the storage `counts://`.

The library's own storage looks through all its keys a hundred times a second, and a campus has a key
for each student's address.
"""

import time

from limits.storage import Storage

SWEEP_EVERY_S = 10


class Counts(Storage):
    STORAGE_SCHEME = ["counts"]  # noqa: RUF012
    base_exceptions = ValueError

    def __init__(self, uri: str | None = None) -> None:
        super().__init__(uri)
        self._windows: dict[str, tuple[int, float]] = {}
        """The count for each key, and when it expires."""
        self._swept_at = 0.0

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        if abs((moment := time.time()) - self._swept_at) >= SWEEP_EVERY_S:
            self._windows = {each: window for each, window in self._windows.items() if window[1] > moment}
            self._swept_at = moment
        count = self.get(key)
        self._windows[key] = count + amount, self.get_expiry(key) if count else moment + expiry
        return count + amount

    def get(self, key: str) -> int:
        count, expires_at = self._windows.get(key, (0, 0))
        return count if expires_at > time.time() else 0

    def get_expiry(self, key: str) -> float:
        return self._windows.get(key, (0, time.time()))[1]

    def check(self) -> bool:
        return True

    def reset(self) -> None:
        self._windows.clear()

    def clear(self, key: str) -> None:
        self._windows.pop(key, None)
