"""Carries into a restored database what has been deleted, withdrawn or revoked since its backup."""

from pathlib import Path

from sqlite_utils import Database

from app.core.database import fetch_all
from app.lectures.events import Cut

# These change or go by themselves, so a missing row is nobody's decision.
NOT_COMPARED = {
    "_sqlite_migrations",
    "backups",
    "imports",
    "lecture_scores",
    "search_words",
    "second_passes",
    "slide_plans",
    "study_terms",
    "study_totals",
    "survey_receipts",
    "uploads",
}
AS_NOW = {
    "users": "role, active, password_hash, link_hash, link_expires_at",
    "halls": "key_hash",
    "courses": "code, access",
    "bookings": "cancelled",
    "consents": "replaced_at, withdrawn_at, valid_until",
    "lectures": "keep_text, keep_audio",
    "chats": "mode",
    "chat_messages": "state",
    "cut_requests": "state",
    "cut_messages": "text",
    "rating_tasks": "token",
}
"""The columns by which somebody takes something back. They keep today's values."""


def carry_over(db: Database, present: Path) -> list[Cut]:
    """`present` is a database that has grown out of the backup. Returns its cuts, to be made again."""
    db.execute("ATTACH ? AS present", [str(present)])
    with db.atomic():
        for table, key in _keys(db).items():
            if table not in NOT_COMPARED:
                db.execute(
                    f"DELETE FROM main.{table} WHERE ({key}) NOT IN (SELECT {key} FROM present.{table})"
                )
            if columns := AS_NOW.get(table):
                same = " AND ".join(f"now.{name} = {table}.{name}" for name in key.split(", "))
                today = f"SELECT {columns} FROM present.{table} now WHERE {same}"
                db.execute(f"UPDATE main.{table} SET ({columns}) = ({today})")
        db.execute("""INSERT OR IGNORE INTO main.consent_exceptions SELECT * FROM present.consent_exceptions
                      WHERE booking_id IN (SELECT id FROM main.bookings)
                      AND user_id IN (SELECT id FROM main.users)""")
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


def _keys(db: Database) -> dict[str, str]:
    """The primary key's columns, for each table that has one."""
    sql = """SELECT t.name, group_concat(c.name, ', ') FROM main.sqlite_master t, pragma_table_info(t.name) c
             WHERE t.type = 'table' AND c.pk GROUP BY t.name"""
    return dict(db.execute(sql))
