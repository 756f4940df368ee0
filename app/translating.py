"""Texts that a feature has the engine translate on spare capacity."""

import secrets
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from app.context import now, services
from app.live import signals
from app.live.service import live
from engine.bus import messages as m
from engine.glossary import Glossary

MOST_WAITING = 200
PATIENCE_S = 120
RETRY_AFTER_S = 30


class _Job(NamedTuple):
    key: Hashable
    due: float
    deliver: Callable[[tuple[str, ...]], None]


class Translating:
    """However often a key is asked for, one job runs for it. Create one in `register`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: dict[str, _Job] = {}
        self._running: set[Hashable] = set()
        self._failed_at: dict[Hashable, float] = {}
        signals.engine_event.connect(self._on_event, live())
        signals.ticked.connect(self._tick, live())

    def may_ask(self, key: Hashable) -> bool:
        """Not while its job runs or has just failed, too many wait, or the engine is away."""
        busy = key in self._running or self.has_failed(key) or len(self._jobs) >= MOST_WAITING
        return not busy and not live().engine.outage

    def has_failed(self, key: Hashable) -> bool:
        return key in self._failed_at

    def ask(
        self,
        key: Hashable,
        pair: tuple[str, str],
        texts: Sequence[str],
        glossary: Glossary,
        deliver: Callable[[tuple[str, ...]], None],
    ) -> None:
        """`deliver` is not called if the job fails: whoever still wants the texts asks again."""
        if self.may_ask(key):
            name = f"{self._name}-{secrets.token_hex(6)}"
            self._jobs[name] = _Job(key, now() + PATIENCE_S, deliver)
            self._running.add(key)
            services().bus.send(m.Translate(name, *pair, tuple(texts), glossary))

    def _finish(self, name: str) -> _Job:
        job = self._jobs.pop(name)
        self._running.remove(job.key)
        return job

    def _on_event(self, _sender: object, event: m.Event) -> None:
        if isinstance(event, m.Translated) and event.job in self._jobs:
            self._finish(event.job).deliver(event.texts)
        elif isinstance(event, m.Failed) and event.name in self._jobs:
            self._failed_at[self._finish(event.name).key] = now()
        elif isinstance(event, m.Unavailable):
            self._jobs.clear()
            self._running.clear()

    def _tick(self, _sender: object) -> None:
        for name in [name for name, job in self._jobs.items() if job.due <= now()]:
            self._failed_at[self._finish(name).key] = now()
            services().bus.send(m.Cancel(name))
        self._failed_at = {key: at for key, at in self._failed_at.items() if now() - at < RETRY_AFTER_S}
