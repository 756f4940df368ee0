"""SQLite files. Times in them are seconds since the epoch, so UTC.

A server shares one connection among its greenlets, so nothing inside `db.atomic()` may wait for
the network, a sleep or `off_loop`.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlite_utils import Database, Migrations

from app.features import feature_modules
from engine.errors import AudimaxError

T = TypeVar("T")
Parameters = Sequence[Any] | dict[str, Any]


def open_database(data: Path) -> Database:
    """The main database in the data folder, created and migrated as needed."""
    return open_file(data / "audimax.db", [module.migrations for module in feature_modules("schema")])


def open_file(path: Path, migration_sets: Iterable[Migrations]) -> Database:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    db = Database(sqlite3.connect(path, check_same_thread=False), execute_plugins=False)
    db.conn.create_function("casefold", 1, str.casefold, deterministic=True)  # lower() knows only ASCII
    try:
        # secure_delete: what a lecturer withdraws must not linger in free pages.
        db.executescript(
            "PRAGMA journal_mode = wal; PRAGMA synchronous = normal;"
            "PRAGMA foreign_keys = on; PRAGMA secure_delete = on;"
        )
        for migrations in migration_sets:
            migrations.apply(db)
    except sqlite3.DatabaseError as error:
        raise AudimaxError(f"Cannot open the database {path}: {error}.") from error
    return db


def scrub(db: Database) -> None:
    """Empty the write-ahead log, which still holds the old pages of deleted rows."""
    db.execute("PRAGMA wal_checkpoint(truncate)").fetchall()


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
