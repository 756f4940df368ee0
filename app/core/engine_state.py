"""What the engine has said that it can do, and where its other messages go."""

from app.core.context import service
from app.core.events import Event, publish
from app.core.i18n import _, language_name
from engine.bus import Bus, SharedBus, WorkerInfo
from engine.bus import messages as m
from engine.bus.messages import Ready, Unavailable
from engine.errors import AudimaxError
from engine.languages import language_code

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


class EngineChanged(Event, frozen=True):
    restarted: bool
    """It has forgotten its streams and jobs. Otherwise only its routes or its room have changed."""


class EngineSaid(Event, frozen=True):
    """About a stream or a job."""

    message: m.Event


class EngineState:
    def __init__(self, bus: Bus) -> None:
        self._shared = bus if isinstance(bus, SharedBus) else None
        self.open_streams: set[str] = set()
        self.ready: Ready | None = None
        """The latest announcement. It outlasts a restart of the worker."""
        self.outage: Unavailable | None = Unavailable("The models are still loading.")
        self._routes: dict[str, dict[str, m.RouteInfo]] = {}

    def receive(self, message: m.Event) -> None:
        if isinstance(message, Ready):
            self.ready, self.outage, self._routes = message, None, {}
            for route in message.routes:
                self._routes.setdefault(route.source, {})[route.target] = route
            publish(EngineChanged(restarted=message.first))
        elif isinstance(message, Unavailable):
            self.outage = message
            publish(EngineChanged(restarted=True))
        else:
            publish(EngineSaid(message))

    @property
    def workers(self) -> list[WorkerInfo]:
        if self._shared:
            return self._shared.workers()
        return (
            [WorkerInfo.of(BUILT_IN, self.ready, len(self.open_streams))]
            if self.ready and not self.outage
            else []
        )

    @property
    def has_room(self) -> bool:
        return bool(self.ready and not self.outage and len(self.open_streams) < self.ready.capacity)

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
        return list(self._routes.get(spoken, ()))

    def weak_targets(self, spoken: str) -> list[str]:
        return [target for target, route in self._routes.get(spoken, {}).items() if route.weak]

    def awaited_targets(self, spoken: str) -> dict[str, int]:
        """Those that nothing translates into until a download is done, with its progress in percent."""
        routes = self._routes.get(spoken, {}).values()
        return {
            route.target: route.fetched
            for route in routes
            if route.fetched is not None and not route.stand_in
        }

    def spoken_language(self, typed: str) -> str:
        """The code of a language that somebody wants to speak."""
        lang = language_code(typed)
        if self.ready and lang not in self.spoken_languages:
            raise AudimaxError(
                _("The speech model does not know %(language)s.", language=language_name(lang))
            )
        return lang

    def spoken_by_name(self, *also: str) -> list[str]:
        """For a list to choose from."""
        return sorted({*self.spoken_languages, *also}, key=language_name)


def engine_state() -> EngineState:
    return service(EngineState)
