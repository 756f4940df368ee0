"""Writes all of an import or nothing, in transactions so short that no caption waits for the lock.

While an import is under way, the table `import_undo` holds a statement that reverses each of its changes:
https://www.sqlite.org/undoredo.html. The import has happened once that table is dropped.
"""

import contextlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database

from app.core.database import another_connection

TABLES = ("users", "halls", "courses", "course_members", "imports", "bookings")
STEP_S = 0.012
PAUSE_S = 0.02
"""Longer than a writer who has waited for one step sleeps between its tries."""


@contextlib.contextmanager
def between_imports(data: Path) -> Iterator[None]:
    """No other import is under way, and nothing is left of one that failed or was killed."""
    with FileLock(data / "timetable.lock"):
        _undo(data)
        try:
            yield
        finally:
            _undo(data)


def is_unfinished(db: Database) -> bool:
    return db["import_undo"].exists()


@contextlib.contextmanager
def undoable(db: Database) -> Iterator[Callable[[], None]]:
    """Inside `between_imports`, on a connection that is closed afterwards. Yields what `_steps` does."""
    db.execute("PRAGMA recursive_triggers = on")  # or a row that is replaced goes unnoticed
    with _steps(db) as step:
        db.execute("CREATE TABLE import_undo (id INTEGER PRIMARY KEY, statement TEXT NOT NULL)")
        for table in TABLES:
            _record_changes(db, table)
        yield step
        db.execute("PRAGMA secure_delete = fast")  # zeroing a long log would hold the lock
        db.execute("DROP TABLE import_undo")


@contextlib.contextmanager
def _steps(db: Database) -> Iterator[Callable[[], None]]:
    """Yields a function to call often, which lets other writers in when it is time."""

    def begin() -> float:
        db.execute("BEGIN IMMEDIATE")
        return time.monotonic() + STEP_S

    ends_at = begin()

    def step() -> None:
        nonlocal ends_at
        if time.monotonic() >= ends_at:
            db.commit()
            time.sleep(PAUSE_S)
            ends_at = begin()

    with db.conn:
        yield step


def _record_changes(db: Database, table: str) -> None:
    names = list(db[table].columns_dict)
    old = " || ', ' || ".join(f"quote(old.{name})" for name in names)
    # Only the columns that changed: a key or a code that somebody revokes meanwhile must stay so.
    changed = " || ".join(f"iif(old.{n} IS new.{n}, '', ', {n} = ' || quote(old.{n}))" for n in names)
    assignments = f"substr(nullif({changed}, ''), 2)"
    reverses = {
        "INSERT": f"'DELETE FROM {table} WHERE rowid = ' || new.rowid",
        "DELETE": f"'INSERT INTO {table} VALUES (' || {old} || ')'",
        "UPDATE": f"'UPDATE {table} SET' || {assignments} || ' WHERE rowid = ' || new.rowid",
    }
    for change, reverse in reverses.items():
        db.execute(f"""CREATE TEMP TRIGGER undo_{table}_{change} AFTER {change} ON main.{table} BEGIN
                       INSERT INTO import_undo (statement) VALUES (ifnull({reverse}, '')); END""")


def _undo(data: Path) -> None:
    with another_connection(data / "audimax.db") as db:
        if not is_unfinished(db):
            return
        with _steps(db) as step:
            while last := db.execute("SELECT * FROM import_undo ORDER BY id DESC LIMIT 1").fetchone():
                with contextlib.suppress(sqlite3.IntegrityError):  # what it refers to was deleted since
                    db.execute(last[1])
                db.execute("DELETE FROM import_undo WHERE id = ?", [last[0]])
                step()
            db.execute("DROP TABLE import_undo")
