"""Work that the translation thread does not wait for: a server's answers, and revisions."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from engine.translation.chat_client import CONNECTIONS

T = TypeVar("T")


class Errands:
    """All methods belong to one thread. `wake` is called from another when an errand has ended."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake, self._threads = wake, ThreadPoolExecutor(CONNECTIONS, "translation errand")
        self._running: dict[Hashable, tuple[Future[Any], Callable[[Callable[[], Any]], None]]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._running

    def __len__(self) -> int:
        return len(self._running)

    def start(self, key: Hashable, work: Callable[[], T], finish: Callable[[Callable[[], T]], None]) -> None:
        """`finish` gets a function that returns the result or raises. This key's earlier errand is void."""
        if key in self._running:
            self._running[key][0].cancel()
        future = self._threads.submit(work)
        self._running[key] = future, finish
        future.add_done_callback(lambda _: self._wake())

    def finish_ended(self) -> None:
        for key, (future, finish) in list(self._running.items()):
            if future.done():
                del self._running[key]
                finish(future.result)

    def stop(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
