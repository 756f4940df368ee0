"""Values that are held in memory for a while."""

from collections import OrderedDict
from typing import Generic, TypeVar

from app.core.context import now
from app.core.scheduler import scheduler

T = TypeVar("T")

EXPIRE_EVERY_S = 10


class Expiring(Generic[T]):
    """A value goes after `seconds`, or sooner, the oldest first, if the sizes of all exceed `room`."""

    def __init__(self, seconds: float, room: int) -> None:
        self._seconds, self._room = seconds, room
        self._values: OrderedDict[bytes, tuple[T, int, float]] = OrderedDict()
        scheduler().every(EXPIRE_EVERY_S, self._expire)

    def get(self, key: bytes) -> T | None:
        return self._values[key][0] if key in self._values else None

    def put(self, key: bytes, value: T, size: int = 1) -> None:
        self._drop(key)
        self._values[key] = value, size, now()
        self._room -= size
        while self._room < 0:
            self._drop(next(iter(self._values)))

    def _drop(self, key: bytes) -> None:
        if key in self._values:
            self._room += self._values.pop(key)[1]

    def _expire(self) -> None:
        since = now() - self._seconds
        for key in [key for key, (_value, _size, put_at) in self._values.items() if put_at <= since]:
            self._drop(key)
