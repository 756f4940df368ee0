"""The record of what each speaker has agreed to. Nobody consents for somebody else."""

from typing import Literal

from msgspec import Struct
from sqlite_utils import Database

from app.database import fetch_all, insert
from app.timetable import courses
from app.timetable.bookings import Booking

Purpose = Literal["captions", "text", "audio"]

LONGEST_TERM_S = 183 * 24 * 3600

_IN_FORCE = "k.withdrawn_at IS NULL AND k.replaced_at IS NULL"
_COVERS_BOOKING = f"""
    k.course_id = b.course_id AND {_IN_FORCE} AND (k.booking_id = b.id OR k.valid_until >= b.starts_at)
    AND NOT EXISTS (SELECT 1 FROM consent_exceptions e WHERE e.booking_id = b.id AND e.user_id = k.user_id)
    AND EXISTS (SELECT 1 FROM users u WHERE u.id = k.user_id AND u.active)
    AND (k.user_id = b.substitute_id OR b.substitute_id IS NULL AND EXISTS (
        SELECT 1 FROM course_members m
        WHERE m.course_id = b.course_id AND m.user_id = k.user_id AND m.role = 'lecturer'))"""
CAPTIONED = f"EXISTS (SELECT 1 FROM consents k WHERE k.purpose = 'captions' AND {_COVERS_BOOKING})"
"""A condition for `select_bookings`: somebody who speaks there has consented to captions."""


class Choices(Struct, frozen=True):
    """What a speaker agrees to besides live captions."""

    keep_text: bool = False
    keep_audio: bool = False


class Consent(Struct, frozen=True):
    user_id: int
    purpose: Purpose
    lecture_id: int | None
    booking_id: int | None
    valid_until: float | None
    given_at: float
    replaced_at: float | None
    withdrawn_at: float | None


def give(
    db: Database,
    user_id: int,
    course_id: int,
    choices: Choices,
    now: float,
    *,
    lecture_id: int | None = None,
    booking_id: int | None = None,
    valid_until: float | None = None,
) -> None:
    scope = {"user_id": user_id, "course_id": course_id, "lecture_id": lecture_id, "booking_id": booking_id}
    with db.atomic():
        revoke(db, user_id, course_id, now, lecture_id=lecture_id, booking_id=booking_id)
        for purpose, given in (
            ("captions", True),
            ("text", choices.keep_text),
            ("audio", choices.keep_audio),
        ):
            if given:
                insert(db, "consents", **scope, purpose=purpose, valid_until=valid_until, given_at=now)


def revoke(
    db: Database,
    user_id: int,
    course_id: int,
    now: float,
    *,
    lecture_id: int | None = None,
    booking_id: int | None = None,
) -> None:
    """End the consent of one scope, by default the term's, for the future only."""
    sql = f"""UPDATE consents AS k SET replaced_at = ?
              WHERE user_id = ? AND course_id = ? AND lecture_id IS ? AND booking_id IS ? AND {_IN_FORCE}"""
    db.execute(sql, [now, user_id, course_id, lecture_id, booking_id])


def enable_booking(db: Database, user_id: int, booking: Booking, now: float) -> None:
    """One click agrees to live captions and to nothing more, unless the term's consent says so."""
    db.execute("DELETE FROM consent_exceptions WHERE booking_id = ? AND user_id = ?", [booking.id, user_id])
    if user_id not in for_booking(db, booking):
        give(db, user_id, booking.course_id, Choices(), now, booking_id=booking.id)


def disable_booking(db: Database, user_id: int, booking: Booking, now: float) -> None:
    revoke(db, user_id, booking.course_id, now, booking_id=booking.id)
    db.execute("INSERT OR IGNORE INTO consent_exceptions VALUES (?, ?)", [booking.id, user_id])


def record_withdrawal(db: Database, user_id: int, course_id: int, purpose: Purpose, now: float) -> None:
    """Without captions nothing else is left to agree to."""
    sql = """UPDATE consents SET withdrawn_at = ?
             WHERE user_id = ? AND course_id = ? AND ? IN (purpose, 'captions') AND withdrawn_at IS NULL"""
    db.execute(sql, [now, user_id, course_id, purpose])


def record(db: Database, user_id: int, course_id: int) -> list[Consent]:
    """Newest first."""
    sql = "SELECT * FROM consents WHERE course_id = ? AND user_id = ? ORDER BY given_at DESC, id"
    return fetch_all(db, Consent, sql, [course_id, user_id])


def usual_choices(db: Database, user_id: int, course_id: int, now: float) -> Choices:
    """What a form starts with: the term's choices, or else the last lecture's."""
    sql = "SELECT id FROM lectures WHERE course_id = ? AND origin = 'live'"  # an upload is always kept
    spoken = {lecture_id for (lecture_id,) in db.execute(sql, [course_id])}
    held = [row for row in record(db, user_id, course_id) if row.lecture_id in spoken]
    last = [row for row in held if row.lecture_id == held[0].lecture_id and not row.withdrawn_at]
    return _choices(for_term(db, user_id, course_id, now) or last)


def for_term(db: Database, user_id: int, course_id: int, now: float) -> list[Consent]:
    sql = f"SELECT * FROM consents k WHERE course_id = ? AND user_id = ? AND valid_until > ? AND {_IN_FORCE}"
    return fetch_all(db, Consent, sql, [course_id, user_id, now])


def for_booking(db: Database, booking: Booking) -> dict[int, Choices]:
    """By speaker."""
    sql = f"SELECT k.* FROM bookings b JOIN consents k WHERE b.id = ? AND {_COVERS_BOOKING}"
    rows = fetch_all(db, Consent, sql, [booking.id])
    return {each.user_id: _choices([row for row in rows if row.user_id == each.user_id]) for each in rows}


def speakers(db: Database, booking: Booking) -> list[int]:
    """Who may be the one speaking, and so may switch the hall's microphone on."""
    if booking.substitute_id:
        return [booking.substitute_id]
    return [member.user_id for member in courses.members(db, booking.course_id) if member.role == "lecturer"]


def _choices(rows: list[Consent]) -> Choices:
    purposes = {row.purpose for row in rows}
    return Choices("text" in purposes, "audio" in purposes)
