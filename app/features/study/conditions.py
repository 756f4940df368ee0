"""What a lecture ran on and what went wrong, so that its results can be compared with others'."""

from importlib.metadata import version

from msgspec import Struct

from app.core.engine_state import engine_state
from app.core.i18n import N_
from app.live.sessions import Session
from app.live.status import shown_state

VERSION = version("audimax")

FALLBACKS = {
    "longer_steps": N_("longer steps"),
    "stable_only": N_("no tentative words"),
    "smaller_model": N_("smaller model"),
}
OUTAGES = {
    "server": N_("server down"),
    "unavailable": N_("engine not available"),
    "no_sound": N_("no sound"),
    "translation": N_("translation failed"),
}


class Conditions(Struct, omit_defaults=True):
    versions: set[str] = set()
    speech_models: set[str] = set()
    routes: set[str] = set()
    """Of the languages that were read, with their models, and why a preferred one was not used."""
    troubles: dict[str, float] = {}
    """Seconds of each fallback and outage."""

    @property
    def setup(self) -> str:
        return " · ".join(", ".join(sorted(names)) for names in (self.versions, self.speech_models) if names)

    def note(self, session: Session, seconds: float) -> None:
        """The lecture has been as it is now for `seconds`."""
        stream, state = session.stream, shown_state(session)
        self.versions.add(VERSION)
        if ready := engine_state().ready_for(stream.name):
            self.speech_models.add(f"{ready.speech_model} ({ready.device})")
            for route in ready.routes if stream.options.targets else ():
                if route.target in stream.options.targets and route.source == stream.options.lang:
                    note = f" ({route.note})" if route.note else ""
                    self.routes.add(f"{route.source}→{route.target}: {' + '.join(route.models)}{note}")
        if state in OUTAGES:
            self.add_trouble(state, seconds)
        if state == "live" and stream.pace in FALLBACKS:
            self.add_trouble(stream.pace, seconds)
        if state == "live" and stream.failed_languages:
            self.add_trouble("translation", seconds)

    def add_trouble(self, name: str, seconds: float) -> None:
        self.troubles[name] = round(self.troubles.get(name, 0) + seconds, 1)
