"""Has the engine fetch the translators that this campus will need, before a lecture needs them."""

from itertools import product

from app.campus.courses import spoken_languages
from app.core.context import db, now, services, settings
from app.core.engine_state import EngineChanged, engine_state
from engine.bus.messages import Prefetch
from engine.languages import language_codes

AGAIN_AFTER_S = 900
"""A download that failed is taken up again."""


class Prefetching:
    def __init__(self) -> None:
        self._sent, self._sent_at = Prefetch(()), 0.0

    def follow_engine(self, change: EngineChanged) -> None:
        if change.restarted:
            self._sent = Prefetch(())
            self.tick()

    def tick(self) -> None:
        spoken = spoken_languages(db())
        read = dict.fromkeys([*spoken, *language_codes(settings().reading_languages)])
        wanted = Prefetch(
            tuple((source, target) for source, target in product(spoken, read) if source != target)
        )
        is_due = wanted != self._sent or now() - self._sent_at > AGAIN_AFTER_S
        if wanted.pairs and is_due and not engine_state().outage:
            self._sent, self._sent_at = wanted, now()
            services().bus.send(wanted)
