"""What the engine has said that it can do."""

from engine.bus.messages import Ready, Unavailable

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
    def __init__(self) -> None:
        self.ready: Ready | None = None
        """The latest announcement. It outlasts a restart of the worker."""
        self.outage: Unavailable | None = Unavailable("The models are still loading.")
        self._targets: dict[str, list[str]] = {}

    def announce(self, ready: Ready) -> None:
        self.ready, self.outage, self._targets = ready, None, {}
        for route in ready.routes:
            self._targets.setdefault(route.source, []).append(route.target)

    @property
    def spoken_languages(self) -> tuple[str, ...]:
        return self.ready.spoken_languages if self.ready else COMMON_LANGUAGES

    def targets(self, spoken: str) -> list[str]:
        return self._targets.get(spoken, [])
