"""Deletes audio after `audio_days`, and the whole lecture after `text_days`."""

from flask import current_app

from app.archive import signals, store
from app.context import db, now, settings
from app.database import fetch_one, update
from app.live.lectures import IS_KEPT, Lecture
from app.live.service import Live, live

DAY_S = 24 * 3600
CHECK_EVERY_S = 60


def text_days() -> int:
    return settings().text_days


def audio_days() -> int:
    return min(settings().audio_days, text_days())


def text_until(lecture: Lecture) -> float | None:
    return _until(lecture, text_days()) if lecture.keep_text else None


def audio_until(lecture: Lecture) -> float | None:
    return _until(lecture, audio_days()) if lecture.keep_audio else None


def tick(_sender: Live) -> None:
    """One lecture a second, so that a backlog does not stall the captions."""
    if now() >= current_app.extensions.get("next_retention_check", 0) and not _expire_one():
        current_app.extensions["next_retention_check"] = now() + CHECK_EVERY_S


def _until(lecture: Lecture, days: int) -> float:
    return (lecture.ended_at or now()) + days * DAY_S


def _expire_one() -> bool:
    text_before, audio_before = now() - text_days() * DAY_S, now() - audio_days() * DAY_S
    sql = (
        f"SELECT * FROM lectures WHERE {IS_KEPT} AND (ended_at <= ? OR keep_audio AND ended_at <= ?) LIMIT 1"
    )
    lecture = fetch_one(db(), Lecture, sql, [text_before, audio_before])
    if lecture is None:
        return False
    if (text_until(lecture) or 0) <= now():
        store.delete_lecture(lecture)
    else:
        live().recordings.delete(lecture.id)
        update(db(), "lectures", lecture.id, keep_audio=False)
        signals.audio_expired.send(live(), lecture=lecture)
    return True
