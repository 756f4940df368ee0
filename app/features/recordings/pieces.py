"""Hands recordings to the engine piece by piece. Progress is in the database, so any job may be lost."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

import av
from gevent.lock import Semaphore
from msgspec.structs import replace

from app.core.context import off_loop
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.core.scheduler import scheduler
from engine.bus import messages as m
from engine.caption import SAMPLE_RATE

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
"""A lecture's id, and what makes its next piece if there is one now.

That must read the lecture's progress itself: answers may have come since the list was made.
"""


class Transcriber:
    """One job at a time for each worker. `waiting` lists the lectures that want one, most urgent first."""

    def __init__(self, waiting: Callable[[], Iterable[Waiting]]) -> None:
        self.jobs = Jobs("recording", PATIENCE_S, RETRY_AFTER_S, MOST_DOUBLINGS)
        self._waiting, self._turn = waiting, Semaphore()
        self._pieces: dict[int, Piece] = {}

    def tick(self) -> None:
        with self._turn:
            self._pieces = {key: piece for key, piece in self._pieces.items() if key in self.jobs.running}
            for lecture_id, sent in self._pieces.items():
                if not sent.is_wanted():
                    self.jobs.cancel(lecture_id)
            for lecture_id, next_piece in self._waiting():
                if len(self.jobs.running) >= max(1, len(engine_state().workers)):
                    return
                if self.jobs.may_ask(lecture_id) and (piece := next_piece()):
                    self._send(lecture_id, piece)

    def _send(self, lecture_id: int, piece: Piece) -> None:
        if (pcm := off_loop(_read, piece)) is None:
            self.jobs.note_failure(lecture_id, "Its audio cannot be read.")
        elif piece.is_wanted():
            self._pieces[lecture_id] = piece
            self.jobs.ask(lecture_id, replace(piece.job, pcm=pcm), partial(self._accept, piece))

    def _accept(self, piece: Piece, answer: m.Transcribed) -> None:
        if piece.is_wanted():
            piece.accept(answer)
        scheduler().soon(self.tick)


def _read(piece: Piece) -> bytes | None:
    try:
        return piece.read()
    except (OSError, av.FFmpegError):
        return None
