"""The term and the part of the campus that a page or an export is about."""

import functools
from dataclasses import dataclass, field

from flask import url_for
from sqlite_utils import Database

from app.core.i18n import _, language_name
from app.features.study import totals
from app.features.study.closing import closed_until
from app.features.study.surveys.store import Question, Survey, questions_of, staff_surveys
from app.features.study.terms import Term, midnight, successor
from app.features.study.totals import Figures, Value


@dataclass
class Selection:
    db: Database
    term: Term
    scope: str
    limit: int
    """No more rows than this will be shown of a table."""
    reads_every_course: bool = False
    _breakdowns: dict[str, dict[Value, Figures]] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return self.scope.partition(":")[0]

    @property
    def value(self) -> str:
        return self.scope.partition(":")[2]

    @property
    def title(self) -> str:
        if not self.scope:
            return _("The whole campus")
        return self.name(self.kind, self.value if self.kind == "lang" else int(self.value)) or ""

    @functools.cached_property
    def whole(self) -> Figures:
        return totals.whole(self.db, self.term.id, self.scope)

    def by(self, dimension: str) -> dict[Value, Figures]:
        if dimension not in self._breakdowns:
            self._breakdowns[dimension] = totals.breakdown(self.db, self.term.id, self.scope, dimension)
        return self._breakdowns[dimension]

    @functools.cached_property
    def names(self) -> dict[str, dict[Value, str]]:
        courses = self.db.execute(
            "SELECT id, title || iif(number = '', '', ' (' || number || ')') FROM courses"
        )
        return {"course": dict(courses), "hall": dict(self.db.execute("SELECT id, name FROM halls"))}

    def name(self, dimension: str, value: Value) -> str | None:
        """None for a course or hall that has been deleted."""
        return (
            language_name(str(value)) if dimension in ("lang", "spoken") else self.names[dimension].get(value)
        )

    def scopes(self, dimension: str) -> list[tuple[str, str]]:
        """Each course, hall or language that has figures in this term, with its name."""
        sql = "SELECT DISTINCT value FROM study_totals WHERE term_id = ? AND scope = '' AND dimension = ?"
        values = [value for (value,) in self.db.execute(sql, [self.term.id, dimension])]
        named = [(f"{dimension}:{each}", name) for each in values if (name := self.name(dimension, each))]
        return sorted(named, key=lambda pair: pair[1].casefold())

    def url(self, scope: str) -> str:
        return url_for("evaluation.overview", term=self.term.id, of=scope or None)

    @functools.cached_property
    def closed_span(self) -> tuple[float, float]:
        following = successor(self.db, self.term)
        until = closed_until(self.db) or self.term.starts_on
        return midnight(self.term.starts_on), midnight(
            min(until, following.starts_on) if following else until
        )

    @functools.cached_property
    def surveys(self) -> list[tuple[Survey, list[Question]]]:
        """Those with answers here, each with all the questions that it has ever had."""
        answered = (each for each in staff_surveys(self.db) if self.whole.of(f"survey:{each.id}").n)
        return [(survey, questions_of(self.db, survey.id, retired_too=True)) for survey in answered]

    @functools.cached_property
    def poll_ratings(self) -> list[Question]:
        """The first of them is the rating in tables that have room for only one."""
        asked = (each for survey, questions in self.surveys if survey.kind == "poll" for each in questions)
        rated = (each for each in asked if each.kind == "scale" and self.whole.of(each.topic).n)
        return sorted(rated, key=lambda each: (each.retired, each.position, -self.whole.of(each.topic).n))
