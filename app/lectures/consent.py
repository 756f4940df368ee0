"""What each speaker has agreed to, and so who may be captured. Nobody consents for somebody else."""

from typing import Literal

from msgspec import Struct
from sqlite_utils import Database

from app.campus import bookings
from app.campus.access import may_speak
from app.campus.accounts.users import get_user
from app.campus.bookings import Booking, get_booking, select_bookings
from app.core.database import fetch_all, insert
from app.lectures.records import HALL_SENDER, Lecture

Purpose = Literal["captions", "text", "audio"]

LONGEST_TERM_S = 183 * 24 * 3600

_IN_FORCE = "k.withdrawn_at IS NULL AND k.replaced_at IS NULL"
_SPEAKERS = """SELECT b.substitute_id UNION ALL SELECT user_id FROM course_members
               WHERE b.substitute_id IS NULL AND course_id = b.course_id AND role = 'lecturer'"""
_COVERS_BOOKING = f"""
    k.course_id = b.course_id AND {_IN_FORCE} AND (k.booking_id = b.id OR k.valid_until >= b.starts_at)
    AND NOT EXISTS (SELECT 1 FROM consent_exceptions e WHERE e.booking_id = b.id AND e.user_id = k.user_id)
    AND EXISTS (SELECT 1 FROM users u WHERE u.id = k.user_id AND u.active AND u.role != 'analyst')
    AND k.user_id IN ({_SPEAKERS})"""
_RUNS_IN_BOOKING = """l.course_id = b.course_id AND l.state != 'ended'
    AND (l.booking_id = b.id OR (b.starts_at <= ?2 AND b.ends_at > ?2 AND NOT b.cancelled))"""
"""With the time as second parameter. A lecture on a laptop may have begun long before its booking."""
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
    with db.atomic():
        revoke(db, user_id, booking.course_id, now, booking_id=booking.id)
        db.execute("INSERT OR IGNORE INTO consent_exceptions VALUES (?, ?)", [booking.id, user_id])
        _revoke_running(db, user_id, booking, now)


def disable_term(db: Database, user_id: int, course_id: int, now: float) -> None:
    running = f"b.course_id = ?1 AND EXISTS (SELECT 1 FROM lectures l WHERE {_RUNS_IN_BOOKING})"
    with db.atomic():
        revoke(db, user_id, course_id, now)
        for booking in select_bookings(db, running, [course_id, now]):
            if user_id not in for_booking(db, booking):
                _revoke_running(db, user_id, booking, now)


def name_substitute(db: Database, booking: Booking, user_id: int | None, now: float) -> None:
    """One who is replaced stops speaking there, whatever other bookings of the course they have."""
    with db.atomic():
        bookings.name_substitute(db, booking.id, user_id)
        if booking.substitute_id and booking.substitute_id not in speakers(db, booking):
            _revoke_running(db, booking.substitute_id, booking, now)


def starts_automatically(db: Database, user_id: int, course_id: int) -> bool:
    sql = "SELECT 1 FROM automatic_starts WHERE course_id = ? AND user_id = ?"
    return db.execute(sql, [course_id, user_id]).fetchone() is not None


def allow_automatic_start(db: Database, user_id: int, course_id: int, allowed: bool) -> None:
    if allowed:
        db.execute("INSERT OR IGNORE INTO automatic_starts VALUES (?, ?)", [course_id, user_id])
    else:
        db.execute("DELETE FROM automatic_starts WHERE course_id = ? AND user_id = ?", [course_id, user_id])


def record_withdrawal(db: Database, user_id: int, course_id: int, purpose: Purpose, now: float) -> None:
    """Without captions nothing else is left to agree to."""
    sql = """UPDATE consents SET withdrawn_at = ?
             WHERE user_id = ? AND course_id = ? AND ? IN (purpose, 'captions') AND withdrawn_at IS NULL"""
    db.execute(sql, [now, user_id, course_id, purpose])
    if purpose == "captions":
        allow_automatic_start(db, user_id, course_id, False)


def course_ids_of(db: Database, user_id: int) -> list[int]:
    """The courses in which somebody has ever consented to anything."""
    sql = "SELECT DISTINCT course_id FROM consents WHERE user_id = ?"
    return [course_id for (course_id,) in db.execute(sql, [user_id])]


def lectures_by(db: Database, user_id: int, course_id: int) -> list[Lecture]:
    """Those in which somebody has spoken or, after an automatic start, may have."""
    sql = """SELECT * FROM lectures l WHERE course_id = ?1 AND (user_id = ?2
                 OR id IN (SELECT lecture_id FROM consents WHERE course_id = ?1 AND user_id = ?2))"""
    return fetch_all(db, Lecture, sql, [course_id, user_id])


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
    sql = f"SELECT u.id FROM bookings b JOIN users u ON u.id IN ({_SPEAKERS}) WHERE b.id = ? ORDER BY u.name"
    return [user_id for (user_id,) in db.execute(sql, [booking.id])]


def for_automatic_start(db: Database, booking: Booking) -> tuple[list[int], Choices] | None:
    """Nobody says which of several lecturers is speaking, so it takes them all, and nothing is kept."""
    if booking.substitute_id:  # somebody else may have named them
        return None
    everybody, given = speakers(db, booking), for_booking(db, booking)
    if everybody and all(
        each in given and starts_automatically(db, each, booking.course_id) for each in everybody
    ):
        return everybody, given[everybody[0]] if len(everybody) == 1 else Choices()
    return None


def may_capture(db: Database, lecture: Lecture) -> bool:
    """Whether everybody with whose consent a lecture began still gives it, and may still speak there."""
    sql = "SELECT * FROM consents WHERE lecture_id = ? AND purpose = 'captions'"
    given = fetch_all(db, Consent, sql, [lecture.id])
    user_ids = {each.user_id for each in given}
    if lecture.sender == HALL_SENDER:
        booking = get_booking(db, lecture.booking_id or 0)
        if not (booking and user_ids and user_ids <= set(speakers(db, booking))):
            return False
    return lecture.user_id in (None, *user_ids) and all(
        not (each.withdrawn_at or each.replaced_at)
        and may_speak(get_user(db, each.user_id), lecture.course_id)
        for each in given
    )


def _revoke_running(db: Database, user_id: int, booking: Booking, now: float) -> None:
    sql = f"SELECT l.id FROM bookings b JOIN lectures l WHERE b.id = ?1 AND {_RUNS_IN_BOOKING}"
    for (lecture_id,) in db.execute(sql, [booking.id, now]).fetchall():
        revoke(db, user_id, booking.course_id, now, lecture_id=lecture_id)


def _choices(rows: list[Consent]) -> Choices:
    purposes = {row.purpose for row in rows}
    return Choices("text" in purposes, "audio" in purposes)
