from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("recordings")

TABLES = {
    "uploads": Table(
        "state name size modified changed_at length heard next_line open_line problem",
        as_now="keep_audio",
        rows="as_backed_up",
    ),
    "second_passes": Table("heard", rows="as_backed_up"),
}


@migrations()
def create_uploads(db: Database) -> None:
    db.executescript("""
        CREATE TABLE uploads (
            lecture_id INTEGER PRIMARY KEY REFERENCES lectures ON DELETE CASCADE,
            state TEXT NOT NULL CHECK (state IN ('receiving', 'decoding', 'transcribing', 'done', 'failed')),
            -- The file's name, bytes and time of change, by which an interrupted upload is taken up.
            name TEXT NOT NULL,
            size INTEGER NOT NULL,
            modified TEXT NOT NULL,
            keep_audio INTEGER NOT NULL,
            changed_at REAL NOT NULL,
            -- In samples.
            length INTEGER NOT NULL DEFAULT 0,
            heard INTEGER NOT NULL DEFAULT 0,
            next_line INTEGER NOT NULL DEFAULT 0,
            -- JSON: the words of a sentence that goes on in the next piece.
            open_line TEXT NOT NULL DEFAULT '[]',
            -- Why it failed: a key of uploads.PROBLEMS.
            problem TEXT
        );
        -- Lectures whose second pass is still to be finished.
        CREATE TABLE second_passes (
            lecture_id INTEGER PRIMARY KEY REFERENCES lectures ON DELETE CASCADE,
            -- In samples.
            heard INTEGER NOT NULL DEFAULT 0
        );
    """)
