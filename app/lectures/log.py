"""The live log: the newest text of each line, for catch-up and recovery.

It is a file of its own, so that text which is not kept is never in the main database or its backups.

Each lecture has a table, and so pages, of its own. SQLite leaves stale copies of rows in pages that it
has rearranged, and only dropping a table wipes those. While the disk is full, a table of the same name
in memory stands in: SQLite looks there first.
"""

import functools
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, msgpack
from sqlite_utils import Database, Migrations

from app.core.context import service
from app.core.database import Parameters, empty_wal, fetch_one, open_file
from app.core.deferred_writes import DeferredWrites
from engine.caption import Caption

migrations = Migrations("log")
_CAPTIONS = msgpack.Decoder(Caption)
_LINES = """(
    id INTEGER NOT NULL,
    -- '' for the words as spoken, else the language that they were translated into.
    track TEXT NOT NULL,
    seq INTEGER NOT NULL,
    final INTEGER NOT NULL,
    caption BLOB NOT NULL,
    PRIMARY KEY (id, track)
)"""


@migrations()
def create_log(db: Database) -> None:
    db.execute("""
        CREATE TABLE positions (
            lecture_id INTEGER PRIMARY KEY,
            settled INTEGER NOT NULL,
            received INTEGER NOT NULL,
            received_at REAL NOT NULL
        )
    """)


class Entry(NamedTuple):
    seq: int
    caption: Caption


class Position(Struct):
    """How far a lecture's audio has come, in samples."""

    settled: int
    received: int
    received_at: float


def track_of(caption: Caption) -> str:
    return caption.lang if caption.source else ""


class LiveLog:
    def __init__(self, data: Path, writes: DeferredWrites | None = None) -> None:
        """One process writes. Others may read, and see what is on disk."""
        self._db, self._writes = (
            open_file(data / "live.db", [migrations]),
            writes or DeferredWrites(time.time),
        )
        self._db.execute("PRAGMA temp_store = memory")
        tables = self._db.execute("SELECT substr(name, 7) FROM sqlite_master WHERE name GLOB 'lines_[0-9]*'")
        self._lectures = {int(row[0]) for row in tables}
        self._held: set[int] = set()
        """The lectures whose table in memory stands in."""

    def write(self, lecture_id: int, entry: Entry) -> bool:
        """False if the line is final already, and so stays as it is."""
        return self._put(lecture_id, entry, "WHERE NOT final")

    def replace(self, lecture_id: int, entry: Entry) -> None:
        """A final line too."""
        self._put(lecture_id, entry)

    def scrub(self, lecture_id: int) -> None:
        """Leave no earlier text of a lecture's lines in the file."""
        self._hold(lecture_id)

    def line(self, lecture_id: int, line_id: int, lang: str | None = None) -> Caption | None:
        """The words as spoken, or with `lang` their translation."""
        return next(iter(self._captions(lecture_id, "id = ? AND track = ?", [line_id, lang or ""])), None)

    def between(self, lecture_id: int, first: int, before: int) -> list[Caption]:
        """In every language, each spoken line before its translations."""
        return self._captions(lecture_id, "id >= ? AND id < ? ORDER BY id, track", [first, before])

    def last_seq(self, lecture_id: int) -> int:
        return next((seq for (seq,) in self._rows(f"SELECT max(seq) FROM {_table(lecture_id)}") if seq), 0)

    def languages(self, lecture_id: int) -> list[str]:
        """Those that any line was translated into."""
        return [lang for (lang,) in self._rows(f"SELECT DISTINCT track FROM {_table(lecture_id)}") if lang]

    def lines(
        self, lecture_id: int, lang: str | None, first: int, before: int, after_seq: int = 0
    ) -> list[Entry]:
        """The spoken lines from `first` on, with their translations into `lang`, in reading order."""
        where = "id >= ? AND id < ? AND track IN ('', ?) AND seq > ? ORDER BY id, track"
        return self._select(lecture_id, where, [first, before, lang, after_seq])

    def last_spoken(self, lecture_id: int, count: int) -> list[Caption]:
        """Newest first."""
        return self._captions(lecture_id, "track = '' ORDER BY id DESC LIMIT ?", [count])

    def untranslated(self, lecture_id: int, lang: str) -> list[Caption]:
        translated = f"SELECT id FROM {_table(lecture_id)} WHERE track = ? AND final"
        return self._captions(lecture_id, f"track = '' AND final AND id NOT IN ({translated})", [lang])

    def final_lines(self, lecture_id: int, first: int = 0, before: int = sys.maxsize) -> list[Caption]:
        return [line for line in self.between(lecture_id, first, before) if line.final]

    def line_count(self, lecture_id: int) -> int:
        """One more than the highest id."""
        return next((line.id + 1 for line in self.last_spoken(lecture_id, 1)), 0)

    def position(self, lecture_id: int) -> Position | None:
        return fetch_one(self._db, Position, "SELECT * FROM positions WHERE lecture_id = ?", [lecture_id])

    def save_position(self, lecture_id: int, position: Position) -> None:
        row = [lecture_id, position.settled, position.received, position.received_at]
        sql = "INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?)"
        self._writes.write(("position", lecture_id), lambda: self._db.execute(sql, row))

    def lecture_ids(self) -> list[int]:
        return sorted(
            self._lectures.union(row[0] for row in self._db.execute("SELECT lecture_id FROM positions"))
        )

    def purge(self, lecture_id: int) -> None:
        def drop() -> None:
            with self._db.atomic():
                for schema in ("main", "temp"):
                    self._db.execute(f"DROP TABLE IF EXISTS {schema}.{_table(lecture_id)}")
                self._db.execute("DELETE FROM positions WHERE lecture_id = ?", [lecture_id])
            self._lectures.discard(lecture_id)
            self._held.discard(lecture_id)
            empty_wal(self._db)

        self._writes.write(("lines", lecture_id), drop)

    def _put(self, lecture_id: int, entry: Entry, condition: str = "") -> bool:
        caption, changes = entry.caption, []
        row = [caption.id, track_of(caption), entry.seq, caption.final, msgpack.encode(caption)]
        sql = f"""INSERT INTO {_table(lecture_id)} VALUES (?1, ?2, ?3, ?4, ?5)
                  ON CONFLICT DO UPDATE SET seq = ?3, final = ?4, caption = ?5 {condition}"""

        def put() -> None:
            if lecture_id not in self._lectures:
                self._db.execute(f"CREATE TABLE main.{_table(lecture_id)} {_LINES}")
                self._lectures.add(lecture_id)
            changes.append(self._db.execute(sql, row).rowcount)

        if not self._writes.attempt(put):
            self._hold(lecture_id, put)
        return changes[0] > 0

    def _hold(self, lecture_id: int, change: Callable[[], None] = lambda: None) -> None:
        """Move a lecture's lines into memory, change them there, and write them anew as soon as possible."""
        table = _table(lecture_id)
        if lecture_id not in self._held:
            self._db.execute(f"CREATE TABLE temp.{table} {_LINES}")
            if lecture_id in self._lectures:
                self._db.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
            self._lectures.add(lecture_id)
            self._held.add(lecture_id)
        change()
        self._writes.write(("lines", lecture_id), functools.partial(self._write_anew, lecture_id))

    def _write_anew(self, lecture_id: int) -> None:
        table = _table(lecture_id)
        with self._db.atomic():
            self._db.execute(f"DROP TABLE IF EXISTS main.{table}")
            self._db.execute(f"CREATE TABLE main.{table} {_LINES}")
            self._db.execute(f"INSERT INTO main.{table} SELECT * FROM temp.{table}")
            self._db.execute(f"DROP TABLE temp.{table}")
        self._held.discard(lecture_id)
        empty_wal(self._db)

    def _captions(self, lecture_id: int, where: str, parameters: Parameters = ()) -> list[Caption]:
        return [entry.caption for entry in self._select(lecture_id, where, parameters)]

    def _select(self, lecture_id: int, where: str, parameters: Parameters = ()) -> list[Entry]:
        rows = self._rows(f"SELECT seq, caption FROM {_table(lecture_id)} WHERE {where}", parameters)
        return [Entry(seq, _CAPTIONS.decode(caption)) for seq, caption in rows]

    def _rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.OperationalError as error:
            if str(error).startswith("no such table"):  # before a lecture's first line, or after its purge
                return []
            raise


def live_log() -> LiveLog:
    return service(LiveLog)


def _table(lecture_id: int) -> str:
    return f"lines_{lecture_id:d}"
