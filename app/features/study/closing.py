"""When figures appear: each Monday, when teaching ends or a term starts, and when a survey closes."""

from datetime import date

from sqlite_utils import Database

from app.core.context import db, now
from app.core.database import empty_wal
from app.features.study import totals, usage
from app.features.study.counting import counting
from app.features.study.surveys import releasing
from app.features.study.terms import DAY, day_of, midnight, monday_of, present_term, successor, term_of


def closed_until(database: Database) -> date | None:
    row = database.execute("SELECT until FROM study_closed").fetchone()
    return date.fromisoformat(row[0]) if row else None


def next_closing(today: date) -> date:
    term = term_of(db(), today)
    following = successor(db(), term)
    days = (monday_of(today) + 7 * DAY, term.ends_on + DAY, following.starts_on if following else today)
    return min(day for day in days if day > today)


def close_if_due() -> None:
    """A crash leaves the day unrecorded, so that the rest is closed after the restart."""
    today, term = day_of(now()), present_term()
    since = max(day for day in (monday_of(today), term.starts_on, term.ends_on + DAY) if day <= today)
    is_late = any(lecture.started_at < midnight(since) for lecture in counting().lectures.values())
    if since == closed_until(db()) or is_late:
        return
    # After the last day of teaching, its week need not wait for Monday.
    usage.close_weeks(db(), term.id, since if since > term.ends_on else monday_of(today))
    releasing.release_at_period_end(db(), term, today)
    with db().atomic():
        db().execute("DELETE FROM study_closed")
        db().execute("INSERT INTO study_closed VALUES (?)", [since.isoformat()])


def release_what_is_due() -> None:
    with totals.release_lock:
        totals.add_queued(db())  # what a crash or a full disk has left
        close_if_due()
        releasing.release_closed_surveys(db(), now())


class Traces:
    """What could tell one answer from another."""

    def __init__(self) -> None:
        self._pooled = 0

    def drop(self) -> None:
        expired = db().execute("DELETE FROM survey_receipts WHERE expires_at <= ?", [now()]).rowcount
        with totals.release_lock:
            [(pooled,)] = db().execute("SELECT total(n) FROM survey_pools")
        if expired or pooled != self._pooled:
            empty_wal(db())  # its pages hold each state of a pool, and so the answers in their order
            self._pooled = pooled
