from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("materials")

TABLES = {
    "terms": Table("course_id text key lang translations keep found_in"),
    "starter_glossaries": Table(),
}


@migrations()
def create_glossaries(db: Database) -> None:
    db.executescript("""
        CREATE TABLE terms (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
            text TEXT NOT NULL,
            -- The text in lower case, unless it is an abbreviation: a course has each term once.
            key TEXT NOT NULL,
            -- NULL for names and abbreviations, which are the same in every language.
            lang TEXT,
            -- A JSON object: fixed translations by language.
            translations TEXT NOT NULL DEFAULT '{}',
            keep INTEGER NOT NULL DEFAULT 0,
            -- The file that it was found in, until somebody edits it.
            found_in TEXT,
            UNIQUE (course_id, key)
        );
        CREATE TABLE starter_glossaries (course_id INTEGER PRIMARY KEY REFERENCES courses ON DELETE CASCADE);
    """)
