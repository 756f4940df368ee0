"""What the engine has said that it can do."""

from collections.abc import Callable

from engine.bus import Bus, SharedBus, WorkerInfo
from engine.bus.messages import Ready, Unavailable

BUILT_IN = "built-in"
# On offer for a new course while the models are still being fetched.
COMMON_LANGUAGES = (
    "ar",
    "de",
    "en",
    "es",
    "fr",
    "it",
    "ja",
    "ko",
    "nl",
    "pl",
    "pt",
    "ru",
    "sv",
    "tr",
    "uk",
    "zh",
)


class EngineState:
    def __init__(self, bus: Bus, open_streams: Callable[[], int]) -> None:
        self._shared, self._open_streams = bus if isinstance(bus, SharedBus) else None, open_streams
        self.ready: Ready | None = None
        """The latest announcement. It outlasts a restart of the worker."""
        self.outage: Unavailable | None = Unavailable("The models are still loading.")
        self._targets: dict[str, list[str]] = {}

    def announce(self, ready: Ready) -> None:
        self.ready, self.outage, self._targets = ready, None, {}
        for route in ready.routes:
            self._targets.setdefault(route.source, []).append(route.target)

    @property
    def workers(self) -> list[WorkerInfo]:
        if self._shared:
            return self._shared.workers()
        return (
            [WorkerInfo.of(BUILT_IN, self.ready, self._open_streams())]
            if self.ready and not self.outage
            else []
        )

    @property
    def has_room(self) -> bool:
        return bool(self.ready and not self.outage and self._open_streams() < self.ready.capacity)

    def ready_for(self, stream: str) -> Ready | None:
        """The announcement of the worker that has this stream."""
        if not self._shared:
            return self.ready
        worker = self._shared.worker_of(stream)
        return worker[1] if worker else None

    @property
    def spoken_languages(self) -> tuple[str, ...]:
        return self.ready.spoken_languages if self.ready else COMMON_LANGUAGES

    def targets(self, spoken: str) -> list[str]:
        return self._targets.get(spoken, [])
