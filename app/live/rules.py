"""When a lecture may start, when it must stop, and what students are told. No effects, no clock."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from app.lectures.records import HALL_SENDER, Lecture, State

Shown = Literal["idle", "live", "paused", "no_sound", "unavailable", "ended"]

ARMED_BEFORE_S = 15 * 60
EXTENSION_S = 15 * 60
CHANGEOVER_S = 60
"""The hall's microphone goes off this long before the next booking, as its people come in."""
NO_AUDIO_AFTER_S = 5
ABANDONED_AFTER_S = {"live": 15 * 60, "paused": 3 * 3600}
LONGEST_LECTURE_S = 12 * 3600
SMALLEST_GROUP = 5


def shown_state(state: State, engine_works: bool, without_audio_s: float, silent: bool) -> Shown:
    if state != "live":
        return state
    if not engine_works:
        return "unavailable"
    return "no_sound" if silent or without_audio_s > NO_AUDIO_AFTER_S else "live"


def switch_off_at(wanted: float, next_booking_starts_at: float | None) -> float:
    return wanted if next_booking_starts_at is None else min(wanted, next_booking_starts_at - CHANGEOVER_S)


def is_over(lecture: Lecture, without_audio_s: float, now: float) -> bool:
    """A lecturer's own microphone is not cut off in mid-sentence: only the hall's follows the booking."""
    if now - lecture.started_at > LONGEST_LECTURE_S:
        return True
    if lecture.sender == HALL_SENDER:
        return lecture.stops_at is None or now >= lecture.stops_at
    return without_audio_s > ABANDONED_AFTER_S[lecture.state]


def readers_by_language(languages: Iterable[str]) -> dict[str, int]:
    """A small group would give away who is in it."""
    return {lang: count for lang, count in Counter(languages).most_common() if count >= SMALLEST_GROUP}
