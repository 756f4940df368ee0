"""Rewrites the databases that `scrub` found too large or too busy, while no lecture runs."""

import contextlib
import logging
import sqlite3
from pathlib import Path

import gevent

from app.context import off_loop
from app.database import OWED

log = logging.getLogger(__name__)

AT_MOST_EVERY_S = 3600
CHECKPOINT_TRIES = 10


class Scrubber:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._next_at = 0.0
        self._connection: sqlite3.Connection | None = None
        self.work: gevent.Greenlet | None = None

    def use_lull(self, now: float) -> None:
        if now >= self._next_at and not self.work and (note := next(self._data.glob(f"*{OWED}"), None)):
            self._next_at = now + AT_MOST_EVERY_S
            self.work = gevent.spawn(self._scrub, note)

    def give_way(self) -> None:
        """A lecture begins or a form is sent, and neither may wait for the database's lock."""
        if self._connection:
            self._connection.interrupt()

    def _scrub(self, note: Path) -> None:
        path = note.with_name(note.name.removesuffix(OWED))
        noted_at = note.stat().st_mtime_ns
        with contextlib.closing(sqlite3.connect(path, check_same_thread=False)) as self._connection:
            failure = _rewrite(self._connection)
        self._connection = None
        if failure:
            log.warning("%s could not be rewritten (%s), and will be later.", path.name, failure)
        elif note.stat().st_mtime_ns == noted_at:  # else more was deleted meanwhile
            note.unlink()


def _rewrite(connection: sqlite3.Connection) -> str | None:
    """Returns why it failed."""
    if failure := off_loop(_run, connection, "VACUUM"):
        return failure
    # The server's own connection may be in the middle of a checkpoint, for which SQLite does not wait.
    for _try in range(CHECKPOINT_TRIES):
        if not (failure := off_loop(_run, connection, "PRAGMA wal_checkpoint(truncate)")):
            break
        gevent.sleep(1)
    return failure


def _run(connection: sqlite3.Connection, sql: str) -> str | None:
    try:
        return "it is in use" if any(busy for busy, *_counts in connection.execute(sql)) else None
    except sqlite3.Error as error:
        return str(error)
