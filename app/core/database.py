"""SQLite files. Times in them are seconds since the epoch, so UTC.

A server shares one connection among its greenlets, so nothing inside `db.atomic()` may wait for
the network, a sleep or `off_loop`.
"""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlite_utils import Database, Migrations

from engine.errors import AudimaxError

T = TypeVar("T")
Parameters = Sequence[Any] | dict[str, Any]

LOCK_PATIENCE_S = 5
LARGEST_REWRITTEN_AT_ONCE = 2 * 1024 * 1024
OWED = "-unscrubbed"
"""The end of the name of an empty file beside a database that has yet to be scrubbed."""
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)
_SQLITE_DISK_ERRORS = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_BUSY,
)


class _Database(Database):
    @contextlib.contextmanager
    def atomic(self) -> Generator[Database, None, None]:
        """It takes the lock at once. After a read, SQLite would fail and not wait for another writer."""
        if self.conn.in_transaction:
            with super().atomic():
                yield self
        else:
            self.conn.execute("BEGIN IMMEDIATE")
            with self.conn:
                yield self


def open_file(path: Path, migration_sets: Sequence[Migrations], all_sets: bool = False) -> Database:
    """Without `all_sets`, other features may have migrations of their own in the file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    db = _Database(sqlite3.connect(path, LOCK_PATIENCE_S, check_same_thread=False), execute_plugins=False)
    db.conn.create_function("casefold", 1, str.casefold, deterministic=True)  # lower() knows only ASCII
    try:
        if _is_newer(db, migration_sets, all_sets):
            db.close()
            raise AudimaxError(
                f"{path} is from a newer version of Audimax: upgrade, or restore an older backup into "
                "another folder. Nothing was changed."
            )
        # secure_delete: what a lecturer withdraws must not linger in free pages.
        db.executescript("PRAGMA journal_mode = wal; PRAGMA synchronous = normal; PRAGMA secure_delete = on;")
        for migrations in migration_sets:
            migrations.apply(db)
        db.execute("PRAGMA foreign_keys = on")  # not sooner: a feature may refer to a later one's tables
    except sqlite3.DatabaseError as error:
        raise AudimaxError(f"Cannot open the database {path}: {error}.") from error
    return db


def _is_newer(db: Database, migration_sets: Sequence[Migrations], all_sets: bool) -> bool:
    if not db[Migrations.migrations_table].exists():
        return False
    known = {each.name: {migration.name for migration in each._migrations} for each in migration_sets}
    applied = db.execute(f"SELECT migration_set, name FROM {Migrations.migrations_table}").fetchall()
    return any(name not in known[owner] if owner in known else all_sets for owner, name in applied)


def scrub(db: Database) -> None:
    """Remove what is left of deleted rows: stale copies in pages that SQLite has rearranged.

    A small file is rewritten at once. A large one is noted for `app.core.scrubbing`.
    """
    [(size,)] = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    rewritten = False
    if size <= LARGEST_REWRITTEN_AT_ONCE:
        with contextlib.suppress(sqlite3.OperationalError):
            db.execute("VACUUM")
            rewritten = True
    if not rewritten:
        _note_owed(db)
    empty_wal(db)


def empty_wal(db: Database) -> None:
    """The write-ahead log still holds the old pages of deleted rows. This waits for no other process."""
    db.execute("PRAGMA busy_timeout = 0")
    try:
        [(busy, _pages, _moved)] = db.execute("PRAGMA wal_checkpoint(truncate)")
    except sqlite3.OperationalError:
        busy = True
    db.execute(f"PRAGMA busy_timeout = {1000 * LOCK_PATIENCE_S}")
    if busy:
        _note_owed(db)


def _note_owed(db: Database) -> None:
    [(path,)] = db.execute("SELECT file FROM pragma_database_list WHERE name = 'main'")
    with contextlib.suppress(OSError):
        Path(path + OWED).touch()


def storage_failure(error: Exception) -> str | None:
    """The cause, if a write failed for a reason that may pass, such as a full disk."""
    if isinstance(error, OSError):
        return os.strerror(error.errno).lower() if error.errno in _DISK_ERRORS else None
    return str(error) if getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_DISK_ERRORS else None


def fetch_all(db: Database, kind: type[T], sql: str, parameters: Parameters = ()) -> list[T]:
    """Rows as structs or dataclasses, by column name. Columns that `kind` lacks are ignored."""
    cursor = db.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [msgspec.convert(dict(zip(names, row, strict=True)), kind, strict=False) for row in cursor]


def fetch_one(db: Database, kind: type[T], sql: str, parameters: Parameters = ()) -> T | None:
    return next(iter(fetch_all(db, kind, sql, parameters)), None)


def insert(db: Database, table: str, **values: Any) -> int:
    """Add a row and return its id."""
    sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return db.execute(sql, list(values.values())).lastrowid or 0


def update(db: Database, table: str, row_id: int, **values: Any) -> None:
    assignments = ", ".join(f"{name} = ?" for name in values)
    db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*values.values(), row_id])


def another_connection(path: Path) -> Database:
    """To a database that is open already, for work beside the event loop."""
    return open_file(path, ())
