from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("staff")

TABLES = {
    "site_texts": Table("markdown"),
}


@migrations()
def create_texts(db: Database) -> None:
    db.executescript("""
        CREATE TABLE site_texts (
            name TEXT NOT NULL,
            locale TEXT NOT NULL,
            markdown TEXT NOT NULL,
            PRIMARY KEY (name, locale)
        );
    """)
