"""Periodic and background work. Each job has a greenlet of its own, so none can break or delay another."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import gevent
from flask import Flask
from gevent.pool import Group

from app.core.context import service
from app.core.deferred_writes import writes

log = logging.getLogger(__name__)

TICK_S = 1
MINUTE_S, HOUR_S = 60, 3600


@dataclass
class _Job:
    seconds: float
    work: Callable[[], object]
    started_at: float = float("-inf")
    running: gevent.Greenlet | None = None


class Scheduler:
    def __init__(self, app: Flask, clock: Callable[[], float]) -> None:
        self._app, self._clock = app, clock
        self._jobs: list[_Job] = []
        self._running = Group()

    def every(self, seconds: float, work: Callable[[], object]) -> None:
        """From the first tick on. Work that is still running is not started again."""
        self._jobs.append(_Job(seconds, work))

    def soon(self, work: Callable[[], object]) -> gevent.Greenlet:
        return self._running.spawn(self._run, work)

    def tick(self) -> None:
        """Start the jobs that are due, in the order in which they were added."""
        moment = self._clock()
        for job in self._jobs:
            # abs: a clock that is set back must not stop the jobs.
            if not job.running and (job.seconds <= TICK_S or abs(moment - job.started_at) >= job.seconds):
                job.started_at, job.running = moment, self.soon(job.work)

    def run(self) -> None:
        while True:
            self.tick()
            gevent.sleep(TICK_S)

    def join(self) -> None:
        """Wait for all work that has begun."""
        self._running.join()

    def _run(self, work: Callable[[], object]) -> None:
        with self._app.app_context():
            try:
                writes().attempt(work)
            except Exception:
                log.exception("%r failed", work)


def scheduler() -> Scheduler:
    return service(Scheduler)
