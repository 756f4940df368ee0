from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("editing")
unkept_migrations = Migrations("editing_unkept")
"""For the live log's file."""

TABLES = {
    "suggestions": Table("lecture_id line_id lang text count"),
    "cut_messages": Table("lecture_id", as_now="text"),
    "cut_requests": Table("lecture_id line_id receipt_hash asked_at", as_now="state"),
    "flags": Table("lecture_id line_id lang source count state"),
}

_REMARKS = """
    CREATE TABLE suggestions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        lecture_id INTEGER NOT NULL {lecture},
        line_id INTEGER NOT NULL,
        lang TEXT NOT NULL,
        text TEXT NOT NULL,
        count INTEGER NOT NULL DEFAULT 1
    );
    CREATE INDEX suggestions_by_line ON suggestions (lecture_id, line_id, lang);
    -- The message of an open request, or the lecturer's reason for declining it.
    CREATE TABLE cut_messages (
        request_id INTEGER PRIMARY KEY,
        lecture_id INTEGER NOT NULL {lecture},
        text TEXT NOT NULL
    );
    CREATE INDEX cut_messages_by_lecture ON cut_messages (lecture_id);
"""


@migrations()
def create_editing(db: Database) -> None:
    db.executescript("""
        CREATE TABLE cuts (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            lecture_id INTEGER NOT NULL REFERENCES lectures ON DELETE CASCADE,
            -- A cut of audio alone has last_line < first_line.
            first_line INTEGER NOT NULL,
            last_line INTEGER NOT NULL,
            start_s REAL NOT NULL,
            end_s REAL NOT NULL,
            cut_at REAL NOT NULL,
            UNIQUE (lecture_id, first_line, last_line, start_s, end_s)
        );
        CREATE TABLE cut_requests (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            lecture_id INTEGER NOT NULL REFERENCES lectures ON DELETE CASCADE,
            line_id INTEGER,
            -- Of the secret in the link under which the person finds the answer.
            receipt_hash TEXT NOT NULL UNIQUE,
            state TEXT NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'accepted', 'declined')),
            asked_at REAL NOT NULL
        );
        CREATE INDEX cut_requests_by_lecture ON cut_requests (lecture_id);
        CREATE INDEX cut_requests_open ON cut_requests (asked_at) WHERE state = 'open';
        -- How often a line was flagged in one language. Suggestions count too.
        CREATE TABLE flags (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            lecture_id INTEGER NOT NULL REFERENCES lectures ON DELETE CASCADE,
            line_id INTEGER NOT NULL,
            lang TEXT NOT NULL,
            -- For a translation, the language that was spoken.
            source TEXT,
            count INTEGER NOT NULL DEFAULT 1,
            state TEXT NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'corrected', 'dismissed')),
            UNIQUE (lecture_id, line_id, lang)
        );
    """)
    db.executescript(_REMARKS.format(lecture="REFERENCES lectures ON DELETE CASCADE"))


@unkept_migrations()
def create_remarks(db: Database) -> None:
    db.executescript(_REMARKS.format(lecture=""))
    db.executescript("""
        -- The lectures that have had any, since a deleted row may have left copies in the file.
        CREATE TABLE remarked (lecture_id INTEGER PRIMARY KEY);
        CREATE TRIGGER suggested AFTER INSERT ON suggestions
            BEGIN INSERT OR IGNORE INTO remarked VALUES (new.lecture_id); END;
        CREATE TRIGGER asked AFTER INSERT ON cut_messages
            BEGIN INSERT OR IGNORE INTO remarked VALUES (new.lecture_id); END;
    """)
