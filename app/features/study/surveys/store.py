"""Surveys and their questions."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct
from sqlite_utils import Database

from app.core.database import insert, update
from app.core.i18n import N_, _, current_locale
from app.features.study.surveys.schema import new_code, to_json
from engine.errors import AudimaxError

T = TypeVar("T")

Wording = dict[str, str]
"""By language."""
SurveyKind = Literal["poll", "questionnaire", "content"]
QuestionKind = Literal["scale", "choice", "text"]

MOST_QUESTIONS = {"poll": 3, "questionnaire": 100, "content": 5}
"""Besides the student's level, which every survey asks first."""
LEVEL = "level"
LEVEL_QUESTION = N_("How well do you know the language of the lecture?")
LEVELS = (N_("Native speaker"), N_("Fluent (C1–C2)"), N_("Intermediate (B1–B2)"), N_("Beginner (A1–A2)"))
SECTIONS = {
    "background": N_("About you"),
    "impression": N_("General impression"),
    "usefulness": N_("Usefulness"),
    "ease": N_("Ease of use"),
    "transcript": N_("The transcript"),
    "translation": N_("The translation"),
    "open": N_("In your own words"),
}


class Survey(Struct, frozen=True):
    id: int
    kind: SurveyKind
    title: Wording
    code: str
    opens_at: float | None
    closes_at: float | None
    at_term_end: bool
    course_id: int | None
    lecture_id: int | None

    def is_open(self, now: float) -> bool:
        return self.opens_at is not None and self.opens_at <= now and not self.has_closed(now)

    def has_closed(self, now: float) -> bool:
        return self.closes_at is not None and self.closes_at <= now


class Question(Struct, frozen=True):
    kind: QuestionKind
    text: Wording
    options: list[Wording] = []
    section: str = ""
    earlier: str = ""
    correct: int | None = None
    id: int = 0
    survey_id: int = 0
    position: int = 0
    retired: bool = False

    @property
    def topic(self) -> str:
        """Its name in the study's totals."""
        return f"question:{self.id}"


def language_of(wording: Wording) -> str:
    """The interface's if there is a text in it, and else the first that has one."""
    return current_locale() if current_locale() in wording else next(iter(wording))


def worded(wording: Wording) -> str:
    return wording[language_of(wording)]


def surveys_where(db: Database, condition: str, *parameters: object) -> list[Survey]:
    return _select(db, Survey, f"SELECT * FROM surveys WHERE {condition} ORDER BY id", parameters)


def survey_where(db: Database, condition: str, *parameters: object) -> Survey | None:
    return next(iter(surveys_where(db, condition, *parameters)), None)


def staff_surveys(db: Database) -> list[Survey]:
    return surveys_where(db, "kind IN ('poll', 'questionnaire')")


def newest_open(surveys: Sequence[Survey], now: float) -> Survey | None:
    """One that is scheduled for some weeks takes the standing one's place for that time."""
    opened = (survey for survey in surveys if survey.is_open(now))
    return max(opened, key=lambda survey: (survey.opens_at, survey.id), default=None)


def questions_of(db: Database, survey_id: int, retired_too: bool = False) -> list[Question]:
    sql = "SELECT * FROM survey_questions WHERE survey_id = ? AND retired <= ? ORDER BY position, id"
    return _select(db, Question, sql, [survey_id, retired_too])


def create_survey(db: Database, kind: SurveyKind, title: Wording, course_id: int | None = None) -> int:
    return insert(db, "surveys", kind=kind, title=to_json(title), code=new_code(), course_id=course_id)


def add_question(db: Database, survey: Survey, question: Question) -> None:
    present = questions_of(db, survey.id)
    if len(present) >= (most := MOST_QUESTIONS[survey.kind]):
        raise AudimaxError(_("There is room for %(count)s questions. Remove one first.", count=most))
    # It goes to the end of its section.
    before = [each for each in present if each.section == question.section] or present
    position = before[-1].position + 1 if before else 0
    with db.atomic():
        sql = "UPDATE survey_questions SET position = position + 1 WHERE survey_id = ? AND position >= ?"
        db.execute(sql, [survey.id, position])
        insert(db, "survey_questions", survey_id=survey.id, position=position, **_columns(question))


def edit_question(db: Database, old: Question, new: Question) -> bool:
    """Returns whether it has become a new question, whose answers are counted apart."""
    pairs = zip([old.text, *old.options], [new.text, *new.options], strict=False)
    same_shape = (old.kind, len(old.options), old.correct) == (new.kind, len(new.options), new.correct)
    if same_shape and all(before.items() <= after.items() for before, after in pairs):
        update(db, "survey_questions", old.id, **_columns(new))  # at most, a translation was added
        return False
    with db.atomic():
        retire_question(db, old)
        insert(db, "survey_questions", survey_id=old.survey_id, position=old.position, **_columns(new))
    return True


def retire_question(db: Database, question: Question) -> None:
    update(db, "survey_questions", question.id, retired=True)


def move_up(db: Database, question: Question) -> None:
    above = [each for each in questions_of(db, question.survey_id) if each.position < question.position]
    if above:
        with db.atomic():
            update(db, "survey_questions", above[-1].id, position=question.position)
            update(db, "survey_questions", question.id, position=above[-1].position)


def _columns(question: Question) -> dict[str, Any]:
    plain = {name: getattr(question, name) for name in ("kind", "section", "earlier", "correct")}
    return plain | {"text": to_json(question.text), "options": to_json(question.options)}


def _select(db: Database, kind: type[T], sql: str, parameters: Sequence[object]) -> list[T]:
    rows = list(db.query(sql, parameters))
    for row in rows:
        row.update(
            {name: msgspec.json.decode(row[name]) for name in row.keys() & {"title", "text", "options"}}
        )
    return [msgspec.convert(row, kind, strict=False) for row in rows]
