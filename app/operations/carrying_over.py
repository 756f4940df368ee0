"""Carries into a restored database what has been deleted, withdrawn or revoked since its backup."""

from pathlib import Path

from sqlite_utils import Database

from app.core.database import fetch_all
from app.lectures.events import Cut
from app.operations.data_folder import TABLES


def carry_over(db: Database, present: Path) -> list[Cut]:
    """`present` is a database that has grown out of the backup. Returns its cuts, to be made again."""
    db.execute("ATTACH ? AS present", [str(present)])
    with db.atomic():
        for table, rule in TABLES.items():
            columns = db.table(table).columns
            key = [each.name for each in columns if each.is_pk] or [each.name for each in columns]
            # A row that now refers to something newer than the backup cannot be as it is now, so it goes.
            today = (
                f"(SELECT * FROM present.{table} WHERE {_refers_to_backup(db, table, rule.as_now.split())})"
            )
            if rule.rows != "as_backed_up":
                listed = ", ".join(key)
                db.execute(f"DELETE FROM main.{table} WHERE ({listed}) NOT IN (SELECT {listed} FROM {today})")
            if rule.as_now:
                _take_values(db, table, key, rule.as_now.split(), today)
            if rule.rows == "as_now":
                fits = _refers_to_backup(db, table, [each.name for each in columns])
                db.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM present.{table} WHERE {fits}")
        # Links, cookies and students' notes hold ids, so none may be given out a second time.
        highest = """SELECT name, max(seq) FROM (
                         SELECT * FROM main.sqlite_sequence UNION SELECT * FROM present.sqlite_sequence
                     ) GROUP BY name"""
        sequences = db.execute(highest).fetchall()
        db.execute("DELETE FROM main.sqlite_sequence")
        db.conn.executemany("INSERT INTO main.sqlite_sequence VALUES (?, ?)", sequences)
    cuts = fetch_all(db, Cut, "SELECT * FROM present.cuts EXCEPT SELECT * FROM main.cuts")
    db.execute("DETACH present")
    return cuts


def _take_values(db: Database, table: str, key: list[str], columns: list[str], today: str) -> None:
    same = " AND ".join(f"now.{name} = {table}.{name}" for name in key)
    unique = {name for index in db.table(table).indexes if index.unique for name in index.columns}
    # Uniqueness is checked row by row, and an address or an identity may have gone to another account.
    freed = {name: "randomblob(16)" for name in columns if name in unique}
    for values in filter(None, (freed, {name: f"now.{name}" for name in columns})):
        assignments = ", ".join(f"{name} = {value}" for name, value in values.items())
        db.execute(f"UPDATE main.{table} SET {assignments} FROM {today} now WHERE {same}")


def _refers_to_backup(db: Database, table: str, columns: list[str]) -> str:
    """A condition: whatever these columns refer to is in the restored database."""
    references = db.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [table])
    conditions = (
        f"({column} IS NULL OR {column} IN (SELECT rowid FROM main.{other}))"
        for column, other in references
        if column in columns
    )
    return " AND ".join(conditions) or "true"
