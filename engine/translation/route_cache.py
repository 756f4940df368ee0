"""The routes in use. They load in the background, and leave memory once nobody has read them for a while."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from engine.errors import AudimaxError
from engine.models.store import ModelUnavailable
from engine.translation.library import Library, Route

log = logging.getLogger(__name__)

Pair = tuple[str, str]

IDLE_S = 120.0
RETRY_S = 20.0


@dataclass
class _Place:
    outcome: Route | AudimaxError | None = None
    """None while it loads."""
    wanted_at: float = 0.0
    retry_at: float = float("inf")
    version: int | None = None
    """The library's, when the route was chosen; None while a choice is under way."""


class RouteCache:
    def __init__(self, library: Library, loaded: Callable[[], None] | None) -> None:
        """Without `loaded`, routes load in the caller's thread."""
        self._library, self._loaded = library, loaded
        self._places: dict[Pair, _Place] = {}
        self._pinned: dict[Pair, Route] = {}

    def pin(self, pair: Pair) -> None:
        self._pinned[pair] = self._library.load(*pair)

    def keep(self, wanted: set[Pair]) -> None:
        now = time.monotonic()
        for pair, place in list(self._places.items()):
            if pair not in wanted and now > min(place.wanted_at + IDLE_S, place.retry_at):
                del self._places[pair]
        for pair in wanted:
            found = self._places.setdefault(pair, _Place(retry_at=0))
            if now > found.retry_at or found.version not in (None, self._library.version):
                self._start_loading(pair, found)
            found.wanted_at = now

    def route(self, pair: Pair) -> Route | AudimaxError | None:
        place = self._places.get(pair)
        return place.outcome if place else None

    def failed(self, routes: list[Route], error: Exception) -> None:
        """Replace a model that has become unavailable. After any other error, rest the routes briefly."""
        if isinstance(error, ModelUnavailable):
            log.warning("%s", error)
            self._library.set_aside(error.name, error.cause)
            routes = [route for route in routes if any(leg.model == error.name for leg, _ in route)]
            outcome, rest_s = None, 0
        else:
            # Only the kind of error is told: its message might quote a caption.
            outcome, rest_s = AudimaxError(f"The translator failed ({type(error).__name__})."), 1
            log.error("%s", outcome)
        for place in self._places.values():
            if place.outcome in routes:
                place.outcome, place.retry_at = outcome, time.monotonic() + rest_s

    def _start_loading(self, pair: Pair, place: _Place) -> None:
        place.retry_at, place.version = float("inf"), None
        if self._loaded:
            threading.Thread(target=self._load, args=(pair, place), name="model loader", daemon=True).start()
        else:
            self._load(pair, place)

    def _load(self, pair: Pair, place: _Place) -> None:
        version = self._library.version
        try:
            place.outcome = self._library.load(*pair, patient=False)
        except Exception as error:  # readers must be told, whatever it was
            place.outcome, place.retry_at = AudimaxError(str(error)), time.monotonic() + RETRY_S
        place.version = version
        if self._loaded:
            self._loaded()
