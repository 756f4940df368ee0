"""The academic terms. Each year repeats the one before it, until staff say otherwise."""

from datetime import date, datetime, time, timedelta

from babel.dates import format_skeleton
from dateutil.relativedelta import relativedelta
from msgspec import Struct
from sqlite_utils import Database

from app.core.context import db, now, settings
from app.core.database import fetch_all, insert, update
from app.core.i18n import _, current_locale, local_time
from engine.errors import AudimaxError

YEAR = relativedelta(years=1)
DAY = timedelta(days=1)


class Term(Struct, frozen=True):
    id: int
    name: str
    starts_on: date
    ends_on: date
    """The last day of teaching. The break after it still belongs to the term."""

    @property
    def title(self) -> str:
        days = (self.starts_on, self.ends_on)
        return self.name or " – ".join(format_skeleton("yMMM", day, locale=current_locale()) for day in days)


def day_of(moment: float) -> date:
    return local_time(moment).date()


def midnight(day: date) -> float:
    return datetime.combine(day, time(), settings().timezone).timestamp()


def monday_of(day: date) -> date:
    return day - day.weekday() * DAY


def all_terms(db: Database) -> list[Term]:
    return fetch_all(db, Term, "SELECT * FROM study_terms ORDER BY starts_on")


def term_of(db: Database, day: date) -> Term:
    """Adds terms as needed, so that there is always a next one."""
    while not (terms := all_terms(db)) or terms[-1].starts_on <= day:
        for starts_on, ends_on in _next_year(terms) if terms else _usual_terms(day):
            insert(db, "study_terms", starts_on=starts_on.isoformat(), ends_on=ends_on.isoformat())
    return next((term for term in reversed(terms) if term.starts_on <= day), terms[0])


def present_term() -> Term:
    return term_of(db(), day_of(now()))


def successor(db: Database, term: Term) -> Term | None:
    return next((later for later in all_terms(db) if later.starts_on > term.starts_on), None)


def save_term(db: Database, term_id: int | None, name: str, starts_on: date, ends_on: date) -> None:
    if not starts_on < ends_on < starts_on + YEAR:
        raise AudimaxError(_("A term must end after it starts, and within a year."))
    for other in all_terms(db):
        if other.id != term_id and other.starts_on <= ends_on and starts_on <= other.ends_on:
            raise AudimaxError(_("That overlaps with %(term)s. Change that term first.", term=other.title))
    values = {"name": name, "starts_on": starts_on.isoformat(), "ends_on": ends_on.isoformat()}
    if term_id is None:
        insert(db, "study_terms", **values)
    else:
        update(db, "study_terms", term_id, **values)


def _usual_terms(day: date) -> list[tuple[date, date]]:
    year = day.year if day.month >= 10 else day.year - 1
    winter, summer = (date(year, 10, 1), date(year + 1, 2, 15)), (date(year + 1, 4, 1), date(year + 1, 7, 31))
    return [winter, summer] if day < summer[0] else [summer, (winter[0] + YEAR, winter[1] + YEAR)]


def _next_year(terms: list[Term]) -> list[tuple[date, date]]:
    last = terms[-1]
    repeated = next((term for term in terms if term.starts_on + YEAR > last.ends_on), last)
    return [(max(repeated.starts_on + YEAR, last.ends_on + DAY), repeated.ends_on + YEAR)]
