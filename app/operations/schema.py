from sqlite_utils import Database, Migrations

migrations = Migrations("operations")


@migrations()
def create_backups(db: Database) -> None:
    db.executescript("""
        -- The backups that this data has grown out of.
        CREATE TABLE backups (
            token TEXT PRIMARY KEY,
            made_at REAL NOT NULL,
            whole INTEGER NOT NULL DEFAULT 0
        );
    """)
