from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("languages")

TABLES = {
    "language_requests": Table("count"),
}


@migrations()
def create_requests(db: Database) -> None:
    # How often students have asked for a language. Not when, and not in which course: few may speak it.
    db.execute("CREATE TABLE language_requests (lang TEXT PRIMARY KEY, count INTEGER NOT NULL)")
