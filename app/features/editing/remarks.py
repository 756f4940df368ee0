"""Where suggestions and messages about a lecture are stored. They may quote it, so they last as it does.

Those about a lecture that is not kept lie in the live log's file, which is never backed up.
"""

from pathlib import Path

from sqlite_utils import Database

from app.core.context import db, service
from app.core.database import open_file, scrub
from app.features.editing.schema import unkept_migrations
from app.lectures.events import Erased, Part
from app.lectures.records import Lecture
from app.live.sessions import sessions


class Unkept:
    def __init__(self, data: Path) -> None:
        self.db = open_file(data / "live.db", [unkept_migrations])


def unkept() -> Database:
    return service(Unkept).db


def suggestions_home(lecture: Lecture) -> Database:
    return db() if lecture.keep_text else unkept()


def messages_home(lecture: Lecture) -> Database:
    return db() if lecture.keep_text or lecture.keep_audio else unkept()


def follow_erasure(erased: Erased) -> None:
    lecture = erased.lecture
    if not lecture.keep_text:
        db().execute("DELETE FROM suggestions WHERE lecture_id = ?", [lecture.id])
    if not (lecture.keep_text or lecture.keep_audio):
        db().execute("DELETE FROM cut_messages WHERE lecture_id = ?", [lecture.id])
    if Part.CAPTIONS in erased.parts:
        sweep_unkept()


def sweep_unkept() -> None:
    """Delete those whose lecture has left the live log."""
    store = unkept()
    if gone := [
        row for row in store.execute("SELECT lecture_id FROM remarked") if not sessions().get(row[0])
    ]:
        with store.atomic():
            for table in ("suggestions", "cut_messages", "remarked"):
                store.conn.executemany(f"DELETE FROM {table} WHERE lecture_id = ?", gone)
        scrub(store)
