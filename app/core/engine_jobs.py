"""The one tracker of the engine's background jobs: their answers, failures, time-outs and resets."""

import logging
import secrets
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from app.core.context import now, service, services
from app.core.engine_state import EngineChanged, EngineSaid, engine_state
from app.core.events import listen
from app.core.scheduler import scheduler
from engine.bus import messages as m
from engine.bus.names import name_of, renamed
from engine.glossary import Glossary

log = logging.getLogger(__name__)

MOST_RUNNING = 200
"""Of one kind."""


@dataclass(frozen=True)
class Job:
    owner: "Jobs"
    key: Hashable
    name: str
    sent_at: float
    due: float
    deliver: Callable[[Any], object]


@dataclass
class Setback:
    """What has gone wrong for one key since its last answer."""

    failures: int = 0
    time_outs: int = 0
    reason: str = ""
    rest_until: float = 0.0


class Tracker:
    def __init__(self) -> None:
        self.jobs: dict[str, Job] = {}
        listen(EngineSaid, self._answer)
        listen(EngineChanged, self._reset)
        scheduler().every(1, self._time_out)

    def finish(self, job: Job) -> None:
        del self.jobs[job.name], job.owner.running[job.key]

    def _answer(self, said: EngineSaid) -> None:
        if (job := self.jobs.get(name_of(said.message))) is None:
            return
        self.finish(job)
        if isinstance(said.message, m.Failed):
            job.owner.note_failure(job.key, said.message.reason)
            return
        job.owner.setbacks.pop(job.key, None)
        try:
            job.deliver(said.message)
        except Exception:
            job.owner.note_failure(job.key, "Its text could not be stored.")
            raise

    def _reset(self, change: EngineChanged) -> None:
        for job in list(self.jobs.values()) if change.restarted else ():
            self.finish(job)

    def _time_out(self) -> None:
        for job in [job for job in self.jobs.values() if job.due <= now()]:
            job.owner.time_out(job.key)


class Jobs:
    """Jobs of one kind. However often a key is asked for, one job runs for it.

    A job that fails or is lost is not repeated: whoever still wants its answer asks again.
    """

    def __init__(self, kind: str, patience_s: float = 120, rest_s: float = 30, doublings: int = 0) -> None:
        """After each setback, patience or rest doubles, up to `doublings` times."""
        self.running: dict[Hashable, Job] = {}
        self.setbacks: dict[Hashable, Setback] = {}
        self._kind, self._patience_s, self._rest_s, self._doublings = kind, patience_s, rest_s, doublings

    def may_ask(self, key: Hashable) -> bool:
        """Not while its job runs or has just failed, too many run, or the engine is away."""
        busy = key in self.running or self.has_failed(key) or len(self.running) >= MOST_RUNNING
        return not busy and not engine_state().outage

    def has_failed(self, key: Hashable) -> bool:
        return key in self.setbacks and now() < self.setbacks[key].rest_until

    def ask(
        self, key: Hashable, command: m.Translate | m.Transcribe, deliver: Callable[[Any], object]
    ) -> None:
        """The command gets its name here, and `deliver` its answer."""
        if self.may_ask(key):
            name, sent_at = f"{self._kind}-{secrets.token_hex(6)}", now()
            due = sent_at + self._doubled(self._patience_s, self.setbacks.get(key, Setback()).time_outs)
            self.running[key] = service(Tracker).jobs[name] = Job(self, key, name, sent_at, due, deliver)
            services().bus.send(renamed(command, name))

    def translate(
        self,
        key: Hashable,
        pair: tuple[str, str],
        texts: Sequence[str],
        glossary: Glossary,
        deliver: Callable[[tuple[str, ...]], object],
    ) -> None:
        self.ask(key, m.Translate("", *pair, tuple(texts), glossary), lambda answer: deliver(answer.texts))

    def cancel(self, key: Hashable) -> None:
        if job := self.running.get(key):
            service(Tracker).finish(job)
            services().bus.send(m.Cancel(job.name))

    def time_out(self, key: Hashable) -> None:
        self.cancel(key)
        self._set_back(key, 0).time_outs += 1  # it has waited long enough

    def note_failure(self, key: Hashable, reason: str) -> None:
        log.warning("A job of the kind %s failed: %s", self._kind, reason)
        failures = self.setbacks.get(key, Setback()).failures
        setback = self._set_back(key, self._doubled(self._rest_s, failures))
        setback.failures, setback.reason = failures + 1, reason

    def _set_back(self, key: Hashable, rest_s: float) -> Setback:
        setback = self.setbacks.pop(key, Setback())
        setback.rest_until, self.setbacks[key] = now() + rest_s, setback
        if len(self.setbacks) > 10 * MOST_RUNNING:  # of keys that nobody has asked for again
            del self.setbacks[next(iter(self.setbacks))]
        return setback

    def _doubled(self, seconds: float, times: int) -> float:
        return seconds * (1 << min(times, self._doublings))
