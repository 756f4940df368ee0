"""Deletes audio after `audio_days`, and the whole lecture after `text_days`."""

from app.core.context import db, now, settings
from app.core.database import fetch_all
from app.lectures.erasure import erase
from app.lectures.events import Part
from app.lectures.records import IS_KEPT, Lecture

DAY_S = 24 * 3600


def text_days() -> int:
    return settings().text_days


def audio_days() -> int:
    return min(settings().audio_days, text_days())


def text_until(lecture: Lecture) -> float | None:
    return _until(lecture, text_days()) if lecture.keep_text else None


def audio_until(lecture: Lecture) -> float | None:
    return _until(lecture, audio_days()) if lecture.keep_audio else None


def expire() -> None:
    text_before, audio_before = now() - text_days() * DAY_S, now() - audio_days() * DAY_S
    sql = f"SELECT * FROM lectures WHERE {IS_KEPT} AND (ended_at <= ? OR keep_audio AND ended_at <= ?)"
    expired = fetch_all(db(), Lecture, sql, [text_before, audio_before])
    text_stays = [lecture for lecture in expired if (text_until(lecture) or 0) > now()]
    erase(text_stays, Part.AUDIO)
    erase(list(set(expired).difference(text_stays)), Part.EVERYTHING)


def _until(lecture: Lecture, days: int) -> float:
    return (lecture.ended_at or now()) + days * DAY_S
