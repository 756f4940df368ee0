"""The live log: the newest text of each line, for catch-up and recovery.

It is a file of its own, so that text which is not kept is never in the main database or its backups.
"""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, msgpack
from sqlite_utils import Database, Migrations

from app.database import Parameters, fetch_one, open_file, scrub
from engine.caption import Caption

migrations = Migrations("log")
_CAPTIONS = msgpack.Decoder(Caption)


@migrations()
def create_log(db: Database) -> None:
    db.executescript("""
        CREATE TABLE lines (
            lecture_id INTEGER NOT NULL,
            id INTEGER NOT NULL,
            -- '' for the words as spoken, else the language that they were translated into.
            track TEXT NOT NULL,
            seq INTEGER NOT NULL,
            final INTEGER NOT NULL,
            caption BLOB NOT NULL,
            PRIMARY KEY (lecture_id, id, track)
        );
        CREATE TABLE positions (
            lecture_id INTEGER PRIMARY KEY,
            settled INTEGER NOT NULL,
            received INTEGER NOT NULL,
            received_at REAL NOT NULL
        );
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
    def __init__(self, data: Path) -> None:
        self._db = open_file(data / "live.db", [migrations])

    def write(self, lecture_id: int, entry: Entry) -> bool:
        """False if the line is final already, and so stays as it is."""
        caption = entry.caption
        sql = """INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                 SET seq = excluded.seq, final = excluded.final, caption = excluded.caption WHERE NOT final"""
        row = [lecture_id, caption.id, track_of(caption), entry.seq, caption.final, msgpack.encode(caption)]
        return self._db.execute(sql, row).rowcount > 0

    def replace(self, lecture_id: int, entry: Entry) -> None:
        """A final line too."""
        caption = entry.caption
        row = [lecture_id, caption.id, track_of(caption), entry.seq, caption.final, msgpack.encode(caption)]
        self._db.execute("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?)", row)

    def scrub(self, lecture_id: int) -> None:
        """Leave no earlier text of a lecture's lines in the file."""
        self._db.execute("VACUUM")
        scrub(self._db)

    def line(self, lecture_id: int, line_id: int, lang: str | None = None) -> Caption | None:
        """The words as spoken, or with `lang` their translation."""
        found = self._select("lecture_id = ? AND id = ? AND track = ?", [lecture_id, line_id, lang or ""])
        return found[0].caption if found else None

    def between(self, lecture_id: int, first: int, before: int) -> list[Caption]:
        """In every language, each spoken line before its translations."""
        where = "lecture_id = ? AND id >= ? AND id < ? ORDER BY id, track"
        return [entry.caption for entry in self._select(where, [lecture_id, first, before])]

    def last_seq(self, lecture_id: int) -> int:
        return (
            self._db.execute("SELECT max(seq) FROM lines WHERE lecture_id = ?", [lecture_id]).fetchone()[0]
            or 0
        )

    def lines(
        self, lecture_id: int, lang: str | None, first: int, before: int, after_seq: int = 0
    ) -> list[Entry]:
        """The spoken lines from `first` on, with their translations into `lang`, in reading order."""
        where = "lecture_id = ? AND id >= ? AND id < ? AND track IN ('', ?) AND seq > ? ORDER BY id, track"
        return self._select(where, [lecture_id, first, before, lang, after_seq])

    def last_spoken(self, lecture_id: int, count: int) -> list[Caption]:
        """Newest first."""
        where = "lecture_id = ? AND track = '' ORDER BY id DESC LIMIT ?"
        return [entry.caption for entry in self._select(where, [lecture_id, count])]

    def untranslated(self, lecture_id: int, lang: str) -> list[Caption]:
        where = """lecture_id = ?1 AND track = '' AND final
                   AND id NOT IN (SELECT id FROM lines WHERE lecture_id = ?1 AND track = ?2 AND final)"""
        return [entry.caption for entry in self._select(where, [lecture_id, lang])]

    def final_lines(self, lecture_id: int) -> list[Caption]:
        return [
            entry.caption
            for entry in self._select("lecture_id = ? AND final ORDER BY id, track", [lecture_id])
        ]

    def position(self, lecture_id: int) -> Position | None:
        return fetch_one(self._db, Position, "SELECT * FROM positions WHERE lecture_id = ?", [lecture_id])

    def save_position(self, lecture_id: int, position: Position) -> None:
        row = [lecture_id, position.settled, position.received, position.received_at]
        self._db.execute("INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?)", row)

    def lecture_ids(self) -> list[int]:
        return [row[0] for row in self._db.execute("SELECT lecture_id FROM positions ORDER BY lecture_id")]

    def purge(self, lecture_id: int) -> None:
        with self._db.atomic():
            self._db.execute("DELETE FROM lines WHERE lecture_id = ?", [lecture_id])
            self._db.execute("DELETE FROM positions WHERE lecture_id = ?", [lecture_id])
        scrub(self._db)

    def _select(self, where: str, parameters: Parameters) -> list[Entry]:
        rows = self._db.execute(f"SELECT seq, caption FROM lines WHERE {where}", parameters)
        return [Entry(seq, _CAPTIONS.decode(caption)) for seq, caption in rows]
