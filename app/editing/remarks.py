"""Where suggestions and messages about a lecture are stored. They may quote it, so they last as it does.

Those about a lecture that is not kept lie in the live log's file, which is never backed up.
"""

from pathlib import Path

from flask import current_app
from sqlite_utils import Database

from app.context import db
from app.database import open_file, scrub
from app.editing.schema import unkept_migrations
from app.live.lectures import Lecture
from app.live.service import Live

KEPT_WHILE = {"suggestions": "keep_text", "cut_messages": "keep_text OR keep_audio"}


def open_unkept(data: Path) -> Database:
    return open_file(data / "live.db", [unkept_migrations])


def unkept() -> Database:
    opened: Database = current_app.extensions["unkept_remarks"]
    return opened


def suggestions_home(lecture: Lecture) -> Database:
    return db() if lecture.keep_text else unkept()


def messages_home(lecture: Lecture) -> Database:
    return db() if lecture.keep_text or lecture.keep_audio else unkept()


def sweep_unkept(live: Live, **_details: object) -> None:
    """Delete those whose lecture has left the live log."""
    store = unkept()
    if gone := [row for row in store.execute("SELECT lecture_id FROM remarked") if not live.session(row[0])]:
        with store.atomic():
            for table in (*KEPT_WHILE, "remarked"):
                store.conn.executemany(f"DELETE FROM {table} WHERE lecture_id = ?", gone)
        scrub(store)


def sweep(live: Live, **_details: object) -> None:
    """Also delete those whose lecture is no longer kept."""
    sweep_unkept(live)
    deleted = sum(
        db()
        .execute(f"DELETE FROM {table} WHERE NOT (SELECT {kept} FROM lectures WHERE id = lecture_id)")
        .rowcount
        for table, kept in KEPT_WHILE.items()
    )
    if deleted:
        scrub(db())
