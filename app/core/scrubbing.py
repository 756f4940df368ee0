"""Wipes stale copies of deleted rows from a large database, while everybody goes on using it.

SQLite zeroes what it deletes. But when it moves rows between pages, it leaves copies in the unused gap of
each page, and only rewriting the whole file drops those. That would lock the file for seconds. So the gaps
are zeroed in place instead: https://www.sqlite.org/fileformat2.html#b_tree_pages describes them.
"""

import contextlib
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from app.core.context import settings
from app.core.database import OWED
from app.core.files.subprocesses import run_in_subprocess

log = logging.getLogger(__name__)

EVERY_S = 10
PAGES_AT_ONCE = 50
LOCK_TRIES = 200
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By a b-tree page's first byte. Other pages begin with a page number, so with 0 or 1 below 137 GB."""


def scrub_owed() -> None:
    for note in list(settings().data.glob(f"*{OWED}")):
        path, noted_at = note.with_name(note.name.removesuffix(OWED)), note.stat().st_mtime_ns
        # In another process, since closing a database's file drops all of a process's locks on it.
        if not run_in_subprocess(wipe_gaps, path):
            log.warning("%s is in use, and will be scrubbed later.", path.name)
        elif note.stat().st_mtime_ns == noted_at:  # else more was deleted meanwhile
            note.unlink()


def wipe_gaps(path: Path) -> bool:
    """False if others kept the database busy."""
    with (
        path.open("r+b", buffering=0) as file,
        contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db,
    ):
        [(size,)] = db.execute("PRAGMA page_size")
        db.execute("PRAGMA synchronous = normal")
        db.execute("PRAGMA busy_timeout = 0")  # a checkpoint that waits keeps writers waiting
        try:
            for _round in range(2):  # a writer may give a page another number during the first
                with _alone(db, path):
                    starts = range(0, file.seek(0, os.SEEK_END), size)
                stale = [start for start in starts if _stale_gap(file.fileno(), start, size)]
                for first in range(0, len(stale), PAGES_AT_ONCE):
                    with _alone(db, path):
                        for start in stale[first : first + PAGES_AT_ONCE]:
                            if gap := _stale_gap(file.fileno(), start, size):
                                os.pwrite(file.fileno(), bytes(len(gap)), start + gap.start)
                    os.fsync(file.fileno())
            with _alone(db, path):  # pages that were written before the wipe leave the log
                return True
        except TimeoutError:
            return False


@contextlib.contextmanager
def _alone(db: sqlite3.Connection, path: Path) -> Iterator[None]:
    """The file holds every page as it is now, and nobody else writes."""
    for _try in range(LOCK_TRIES):
        time.sleep(0.01)
        with contextlib.suppress(sqlite3.OperationalError):
            db.execute("PRAGMA wal_checkpoint(passive)")  # does most of the work, and blocks nobody
            db.execute("PRAGMA wal_checkpoint(truncate)")
            db.execute("BEGIN IMMEDIATE")
            if not Path(f"{path}-wal").stat().st_size:
                break
            db.rollback()
    else:
        raise TimeoutError
    with db:
        yield
        db.execute("PRAGMA user_version = 0")  # after any commit, the others drop the pages that they cache


def _stale_gap(descriptor: int, start: int, size: int) -> range | None:
    """The bytes between a page's cell pointers and its cells, unless they are all zero."""
    page = os.pread(descriptor, size, start)
    if not (header := _HEADER_BYTES.get(page[0]) if page else None):
        return None
    cells, content = int.from_bytes(page[3:5]), int.from_bytes(page[5:7]) or 65536
    gap = range(header + 2 * cells, content)
    return gap if page.count(0, gap.start, gap.stop) < len(gap) else None
