"""Takes a student's answers and adds them to a pool, in which no person, time or order is left."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from sqlite_utils import Database

from app.core.database import insert
from app.core.forms import read_form
from app.core.i18n import _
from app.features.study.surveys.schema import to_json
from app.features.study.surveys.store import LEVEL, LEVELS, Question, Survey, questions_of, worded
from app.features.study.totals import NATIVE, OTHER
from engine.errors import AudimaxError

LONGEST_COMMENT = 2000
LARGEST_POOL = 4_000_000
"""Characters. It is written anew with each answer."""
NOT_APPLICABLE = "na"
SCALE = ("1", "2", "3", "4", "5")

Counts = dict[str, dict[str, int]]
"""How often each answer was given, by question."""
Pool = dict[str, Counts]
"""By the JSON of the labels that `DIMENSIONS` names."""
DIMENSIONS = ("speakers", "setup", "course", "hall", "delay_band", "lang")


class Setting(NamedTuple):
    """In which an answer was given, as far as that is known."""

    setup: str | None = None
    course: int | None = None
    hall: int | None = None
    delay_band: int | None = None
    lang: str | None = None


def read_answers(db: Database, survey: Survey) -> dict[str, str]:
    """The request's, by question id. A form opened before an edit answers the questions that it showed."""
    questions = questions_of(db, survey.id, retired_too=True)
    fields = [(name, str, "") for name in (LEVEL, *(f"q{question.id}" for question in questions))]
    level, *typed = msgspec.structs.astuple(read_form(msgspec.defstruct("Answers", fields)))
    if level not in map(str, range(len(LEVELS))):
        raise AudimaxError(_("Please say how well you know the language of the lecture."))
    answers = {LEVEL: level}
    for question, text in zip(questions, typed, strict=True):
        given = text.replace("\r\n", "\n").strip()
        if given and (given != NOT_APPLICABLE or question.kind == "text"):
            answers[str(question.id)] = _checked(question, given)
    return answers


def add_to_pool(
    db: Database,
    survey: Survey,
    term_id: int,
    setting: Setting,
    answers: Mapping[str, str],
    receipt: str,
    receipt_expires_at: float,
) -> None:
    """A second submission with the same receipt changes nothing."""
    digest = hashlib.sha256(f"receipt {survey.id} {receipt}".encode()).hexdigest()[:32]
    if db.execute("SELECT 1 FROM survey_receipts WHERE digest = ?", [digest]).fetchone():
        return
    where, key = "survey_id = ? AND term_id = ? AND course_id IS ?", [survey.id, term_id, setting.course]
    row = db.execute(f"SELECT counts FROM survey_pools WHERE {where}", key).fetchone()
    if row and len(row[0]) > LARGEST_POOL:
        raise AudimaxError(_("This survey has had as many answers as it can take."))
    pool = decode_pool(row[0]) if row else {}
    counts = pool.setdefault(to_json([NATIVE if answers[LEVEL] == "0" else OTHER, *setting]), {})
    for question, answer in answers.items():
        given = counts.setdefault(question, {})
        given[answer] = given.get(answer, 0) + 1
    text = msgspec.json.encode(pool, order="sorted").decode()
    with db.atomic():
        insert(db, "survey_receipts", digest=digest, expires_at=receipt_expires_at)
        if row:
            db.execute(f"UPDATE survey_pools SET n = n + 1, counts = ? WHERE {where}", [text, *key])
        else:
            db.execute("INSERT INTO survey_pools VALUES (?, ?, ?, 1, ?)", [*key, text])


def decode_pool(text: str) -> Pool:
    return msgspec.json.decode(text, type=Pool)


def _checked(question: Question, given: str) -> str:
    label = worded(question.text)
    if question.kind == "text":
        if len(given) > LONGEST_COMMENT:
            raise AudimaxError(
                _("%(label)s may have %(count)s characters at most.", label=label, count=LONGEST_COMMENT)
            )
    elif given not in (SCALE if question.kind == "scale" else map(str, range(len(question.options)))):
        raise AudimaxError(_("That is not one of the answers to “%(question)s”.", question=label))
    return given
