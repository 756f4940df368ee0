"""Which deck belongs to which lecture: plans before it begins, and turns from then on."""

from msgspec import Struct

from app.core.context import db, now
from app.core.database import fetch_all, fetch_one, insert
from app.features.slides.decks import Deck
from app.live.sessions import sessions

PLAN_OUTLASTS_BOOKING_S = 24 * 3600

# A lecture's first deck counts from its start, however late it came.
_IN_LECTURE = "FROM slide_turns WHERE lecture_id = ?1 AND NOT taken_out"
_SHOWN = f"""SELECT id, deck_id, page, by_speech, iif(id = (SELECT min(id) {_IN_LECTURE}), 0, at) AS at
             {_IN_LECTURE}"""


class Turn(Struct, frozen=True):
    id: int
    deck_id: int
    at: float
    page: int
    by_speech: bool


def plan(deck: Deck, booking_id: int | None) -> None:
    """For a booking, or with None for whichever lecture starts next. It replaces another deck's plan."""
    with db().atomic():
        drop_plan(deck.course_id, booking_id)
        insert(db(), "slide_plans", deck_id=deck.id, booking_id=booking_id)


def drop_plan(course_id: int, booking_id: int | None) -> None:
    sql = """DELETE FROM slide_plans WHERE booking_id IS ?
             AND deck_id IN (SELECT id FROM decks WHERE course_id = ?)"""
    db().execute(sql, [booking_id, course_id])


def planned_deck_id(course_id: int, booking_id: int | None) -> int | None:
    """For a lecture that starts now. The later of two choices counts."""
    sql = """SELECT deck_id FROM slide_plans p JOIN decks d ON d.id = p.deck_id
             WHERE d.course_id = ? AND (booking_id IS NULL OR booking_id = ?) ORDER BY p.id DESC"""
    return next((deck_id for (deck_id,) in db().execute(sql, [course_id, booking_id]).fetchall()), None)


def planned_bookings(deck: Deck) -> list[int | None]:
    return [row[0] for row in db().execute("SELECT booking_id FROM slide_plans WHERE deck_id = ?", [deck.id])]


def add_turn(lecture_id: int, deck_id: int, at: float, page: int, by_speech: bool) -> None:
    insert(db(), "slide_turns", lecture_id=lecture_id, deck_id=deck_id, at=at, page=page, by_speech=by_speech)


def turns_of(lecture_id: int) -> list[Turn]:
    return fetch_all(db(), Turn, f"{_SHOWN} ORDER BY id", [lecture_id])


def last_turn(lecture_id: int, deck_id: int | None = None) -> Turn | None:
    """Of one deck, or of any."""
    sql = f"{_SHOWN} AND deck_id = ifnull(?2, deck_id) ORDER BY id DESC LIMIT 1"
    return fetch_one(db(), Turn, sql, [lecture_id, deck_id])


def set_taken_out(deck: Deck, lecture_id: int, taken_out: bool) -> None:
    """Its turns stay, so that it can be put back as it was."""
    sql = "UPDATE slide_turns SET taken_out = ? WHERE deck_id = ? AND lecture_id = ?"
    db().execute(sql, [taken_out, deck.id, lecture_id])


def fits(deck_id: int | None, lecture_id: int) -> bool:
    """Whether a past lecture has no other slides, or only those that this deck was shown with."""
    sql = """SELECT deck_id, at FROM slide_turns
             WHERE lecture_id = ? AND (deck_id = ? OR NOT taken_out) ORDER BY id"""
    made = db().execute(sql, [lecture_id, deck_id]).fetchall()
    # A deck that was added afterwards begins at 0, and covers the whole lecture.
    overlaid = any(at == 0 and each != made[0][0] for each, at in made)
    return not made or (deck_id in dict(made) and not overlaid)


def shown_in(deck: Deck) -> list[int]:
    """The lectures in which students can see the deck: those that are kept or still in the live log."""
    sql = """SELECT id, keep_text OR keep_audio FROM lectures
             WHERE id IN (SELECT lecture_id FROM slide_turns WHERE deck_id = ? AND NOT taken_out)"""
    return [
        lecture_id for lecture_id, kept in db().execute(sql, [deck.id]) if kept or sessions().get(lecture_id)
    ]


def forget(lecture_id: int) -> bool:
    """Whether it had any turns."""
    return bool(db().execute("DELETE FROM slide_turns WHERE lecture_id = ?", [lecture_id]).rowcount)


def sweep() -> None:
    """Forget the plans for bookings that are over, and the turns that a crash or a restore has left."""
    sql = """SELECT id FROM lectures l WHERE state = 'ended' AND NOT keep_text AND NOT keep_audio
             AND EXISTS (SELECT 1 FROM slide_turns WHERE lecture_id = l.id)"""
    for (lecture_id,) in db().execute(sql).fetchall():
        if not sessions().get(lecture_id):
            forget(lecture_id)
    sql = "DELETE FROM slide_plans WHERE (SELECT ends_at FROM bookings WHERE id = booking_id) < ?"
    db().execute(sql, [now() - PLAN_OUTLASTS_BOOKING_S])
