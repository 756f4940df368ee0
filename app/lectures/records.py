"""A lecture is one occasion on which a course is captioned."""

from typing import Literal

from msgspec import Struct
from sqlite_utils import Database

from app.core.database import fetch_all, fetch_one, insert, update

State = Literal["live", "paused", "ended"]

HALL_SENDER = "hall"
IS_KEPT = "state = 'ended' AND (keep_text OR keep_audio)"
"""A condition on a lecture: it is in the archive."""
TO_BE_HELD = """b.ends_at > ?1 AND NOT b.cancelled
    AND NOT EXISTS (SELECT 1 FROM held_bookings h WHERE h.booking_id = b.id AND h.ended_at >= b.starts_at)
    AND NOT EXISTS (
        SELECT 1 FROM lectures l WHERE l.booking_id = b.id AND ifnull(l.ended_at >= b.starts_at, true))"""
"""A condition on the booking `b`, with the time as first parameter. An early sound check does not count."""


class Lecture(Struct, frozen=True):
    id: int
    course_id: int
    hall_id: int | None
    booking_id: int | None
    user_id: int | None
    lang: str
    state: State
    keep_text: bool
    keep_audio: bool
    started_at: float
    ended_at: float | None
    sender: str
    take: int
    stops_at: float | None
    title: str = ""
    origin: Literal["live", "upload"] = "live"
    transcribed: bool = True
    """False while the text in the archive is still growing."""
    version: int = 0
    booked_until: int | None = None

    @property
    def is_kept(self) -> bool:
        return self.state == "ended" and (self.keep_text or self.keep_audio)


def get_lecture(db: Database, lecture_id: int) -> Lecture | None:
    return fetch_one(db, Lecture, "SELECT * FROM lectures WHERE id = ?", [lecture_id])


def use_up_bookings(db: Database, lecture: Lecture, now: float) -> None:
    """It has ended. Neither its own booking nor one that it has run into may start another."""
    ended_at = min(now, lecture.stops_at or now) if lecture.sender == HALL_SENDER else now
    sql = """INSERT OR REPLACE INTO held_bookings SELECT id, ?3 FROM bookings
             WHERE course_id = ?1 AND (id = ?2 OR (starts_at < ?3 AND ends_at > ?3))"""
    db.execute(sql, [lecture.course_id, lecture.booking_id, ended_at])


def unfinished_lectures(db: Database) -> list[Lecture]:
    """Those that are running, or whose text has yet to be copied from the live log."""
    sql = "SELECT * FROM lectures WHERE (state != 'ended' OR NOT transcribed) AND origin = 'live'"
    return fetch_all(db, Lecture, sql)


def kept_lectures(db: Database, course_id: int) -> list[Lecture]:
    """Newest first."""
    sql = f"SELECT * FROM lectures WHERE course_id = ? AND {IS_KEPT} ORDER BY started_at DESC"
    return fetch_all(db, Lecture, sql, [course_id])


def has_kept(db: Database, course_id: int) -> bool:
    sql = f"SELECT 1 FROM lectures WHERE course_id = ? AND {IS_KEPT} LIMIT 1"
    return db.execute(sql, [course_id]).fetchone() is not None


def spoken_seconds(db: Database, course_id: int) -> dict[int, float | None]:
    """By lecture, where its last kept line ends."""
    sql = """SELECT id, (SELECT end FROM kept_lines k WHERE k.lecture_id = l.id ORDER BY k.id DESC LIMIT 1)
             FROM lectures l WHERE course_id = ?"""
    return dict(db.execute(sql, [course_id]).fetchall())


def lectures_of(db: Database, course_id: int) -> list[Lecture]:
    return fetch_all(db, Lecture, "SELECT * FROM lectures WHERE course_id = ?", [course_id])


def create_lecture(db: Database, **columns: object) -> Lecture:
    lecture = get_lecture(db, insert(db, "lectures", **columns))
    assert lecture
    return lecture


def change_lecture(db: Database, lecture_id: int, **columns: object) -> None:
    """To stop keeping its text or audio, use `erasure.erase`."""
    update(db, "lectures", lecture_id, **columns)


def end_all(db: Database, moment: float) -> None:
    """In a database that no server uses."""
    for lecture in unfinished_lectures(db):
        change_lecture(db, lecture.id, state="ended", ended_at=lecture.ended_at or moment, transcribed=True)
