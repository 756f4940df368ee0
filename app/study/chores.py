"""Work that is done from the tick of each second, but less often."""

from collections.abc import Callable

from app.context import now


class EachMinute:
    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._done_at = work, 0.0

    def __call__(self, _sender: object) -> None:
        if abs(now() - self._done_at) >= 60:
            self._done_at = now()
            self._work()
