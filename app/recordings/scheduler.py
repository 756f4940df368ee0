"""Hands recordings to the engine piece by piece. Progress is in the database, so any job may be lost."""

import logging
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import av
import gevent
from flask import Flask
from msgspec.structs import replace

from app.context import now, off_loop, services
from app.live.service import live
from engine.bus import messages as m
from engine.caption import SAMPLE_RATE

log = logging.getLogger(__name__)

PIECE = m.LONGEST_PIECE_S * SAMPLE_RATE
PATIENCE_S = 600
"""After this a job is sent anew: its worker may have halls to serve while another is idle."""
RETRY_AFTER_S = 30
MOST_DOUBLINGS = 5


class Piece(Protocol):
    """The next piece of one lecture's recording."""

    job: m.Transcribe
    """Still without its name and its audio."""

    def read(self) -> bytes:
        """Runs off the event loop."""

    def is_wanted(self) -> bool: ...

    def accept(self, answer: m.Transcribed) -> None: ...


Waiting = tuple[int, Callable[[], Piece | None]]
"""A lecture's id, and what makes its next piece if there is one now."""


@dataclass
class Setbacks:
    """Of one lecture, since its last answer."""

    failures: int = 0
    time_outs: int = 0
    reason: str = ""
    rest_until: float = 0.0


@dataclass(frozen=True)
class _Job:
    lecture_id: int
    piece: Piece
    due: float


class Scheduler:
    """One job at a time for each worker. `waiting` lists the lectures that want one, most urgent first."""

    def __init__(self, app: Flask, waiting: Callable[[], Iterable[Waiting]]) -> None:
        self._app, self._waiting = app, waiting
        self._jobs: dict[str, _Job] = {}
        self.setbacks: dict[int, Setbacks] = {}

    def tick(self) -> None:
        for name, job in list(self._jobs.items()):
            if (overdue := job.due <= now()) or not job.piece.is_wanted():
                del self._jobs[name]
                services().bus.send(m.Cancel(name))
                if overdue:
                    self.setbacks.setdefault(job.lecture_id, Setbacks()).time_outs += 1
        if not live().engine.outage:
            self._begin_jobs(max(1, len(live().engine.workers)))

    def hear(self, event: m.Event) -> None:
        if isinstance(event, m.Transcribed) and (job := self._jobs.get(event.job)):
            try:
                if job.piece.is_wanted():
                    job.piece.accept(event)
            except Exception:
                self._fail(event.job, "Its text could not be stored.")
                raise
            del self._jobs[event.job]
            self.setbacks.pop(job.lecture_id, None)
            self.tick()
        elif isinstance(event, m.Failed) and event.name in self._jobs:
            self._fail(event.name, event.reason)
        elif isinstance(event, m.Unavailable) or (isinstance(event, m.Ready) and event.first):
            self._jobs.clear()

    def _begin_jobs(self, most: int) -> None:
        if len(self._jobs) >= most:
            return
        busy = {job.lecture_id for job in self._jobs.values()}
        for lecture_id, next_piece in self._waiting():
            setbacks = self.setbacks.get(lecture_id, Setbacks())
            if lecture_id not in busy and setbacks.rest_until <= now() and (piece := next_piece()):
                name = f"recording-{secrets.token_hex(6)}"
                self._jobs[name] = _Job(lecture_id, piece, now() + _doubled(PATIENCE_S, setbacks.time_outs))
                gevent.spawn(self._send, name, piece)
                if len(self._jobs) >= most:
                    return

    def _send(self, name: str, piece: Piece) -> None:
        pcm = off_loop(_read, piece)
        with self._app.app_context():
            if name not in self._jobs or not piece.is_wanted():
                return
            if pcm is None:
                self._fail(name, "Its audio cannot be read.")
            else:
                services().bus.send(replace(piece.job, job=name, pcm=pcm))

    def _fail(self, name: str, reason: str) -> None:
        lecture_id = self._jobs.pop(name).lecture_id
        log.warning("Transcribing lecture %d: %s", lecture_id, reason)
        setbacks = self.setbacks.setdefault(lecture_id, Setbacks())
        setbacks.reason, setbacks.rest_until = reason, now() + _doubled(RETRY_AFTER_S, setbacks.failures)
        setbacks.failures += 1


def _read(piece: Piece) -> bytes | None:
    try:
        return piece.read()
    except (OSError, av.FFmpegError):
        return None


def _doubled(seconds: float, times: int) -> float:
    return seconds * (1 << min(times, MOST_DOUBLINGS))
