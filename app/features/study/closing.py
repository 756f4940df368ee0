"""When figures appear: each Monday, and when teaching ends or a term starts."""

from datetime import date

from sqlite_utils import Database

from app.core.context import db, now
from app.features.study import usage
from app.features.study.counting import counting
from app.features.study.surveys import releasing
from app.features.study.terms import DAY, day_of, midnight, monday_of, successor, term_of

LONGEST_WAIT_S = 3 * 3600
"""Closing a large campus's week takes a moment, so it waits until no lecture is open."""


def closed_until(database: Database) -> date | None:
    row = database.execute("SELECT until FROM study_closed").fetchone()
    return date.fromisoformat(row[0]) if row else None


def next_closing(today: date) -> date:
    term = term_of(db(), today)
    following = successor(db(), term)
    days = (monday_of(today) + 7 * DAY, term.ends_on + DAY, following.starts_on if following else today)
    return min(day for day in days if day > today)


def close_if_due() -> None:
    today = day_of(now())
    term = term_of(db(), today)
    since = max(day for day in (monday_of(today), term.starts_on, term.ends_on + DAY) if day <= today)
    watches, began = counting().watches.values(), midnight(since)
    if since == closed_until(db()) or any(watch.started_at < began for watch in watches if watch.ended_at):
        return
    if watches and now() - began < LONGEST_WAIT_S:
        return
    with db().atomic():
        # After the last day of teaching, its week need not wait for Monday.
        usage.close_weeks(db(), term.id, since if since > term.ends_on else monday_of(today))
        releasing.release_at_period_end(db(), term, today)
        db().execute("DELETE FROM study_closed")
        db().execute("INSERT INTO study_closed VALUES (?)", [since.isoformat()])
