from sqlite_utils import Database, Migrations

migrations = Migrations("archive")


@migrations()
def create_search_index(db: Database) -> None:
    db.executescript("""
        CREATE TABLE search_words (
            course_id INTEGER NOT NULL,
            word TEXT NOT NULL,
            lecture_id INTEGER NOT NULL,
            -- MessagePack: the ids of the lines that have the word in any language.
            lines BLOB NOT NULL,
            PRIMARY KEY (course_id, word, lecture_id),
            FOREIGN KEY (course_id, lecture_id) REFERENCES lectures (course_id, id) ON DELETE CASCADE
        ) WITHOUT ROWID;
    """)
