from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("operations")

TABLES = {
    "backups": Table("made_at whole", rows="as_backed_up"),
}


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
