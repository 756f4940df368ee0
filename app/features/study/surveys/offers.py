"""Which survey a student is offered when."""

from collections.abc import Iterator

from app.core.context import db, now
from app.core.database import update
from app.features.study.counting import OPEN_AFTER_END_S, counting
from app.features.study.surveys.store import Survey, newest_open, questions_of, surveys_where
from app.features.study.surveys.translated_questions import translated_questions
from app.features.study.terms import DAY, Term, day_of, term_of
from app.features.study.visits import Watch

DAYS_BEFORE_TERM_END = 21


def present_term() -> Term:
    return term_of(db(), day_of(now()))


def term_questionnaire() -> Survey | None:
    """From the last weeks of teaching through the break, in which students learn for their exams."""
    if day_of(now()) <= present_term().ends_on - DAYS_BEFORE_TERM_END * DAY:
        return None
    return newest_open(surveys_where(db(), "kind = 'questionnaire' AND at_term_end"), now())


def after_lecture(watch: Watch) -> Iterator[Survey]:
    poll = newest_open(surveys_where(db(), "kind = 'poll'"), now())
    for survey in (poll, *surveys_where(db(), "lecture_id = ?", watch.lecture_id)):
        if survey and questions_of(db(), survey.id):
            yield survey


def open_content_questions() -> None:
    """Once their course's lecture has ended. A false start that nobody saw does not use them up."""
    ended = {w.course_id: w for w in counting().watches.values() if w.ended_at and w.visits}
    for survey in surveys_where(db(), "kind = 'content' AND lecture_id IS NULL") if ended else ():
        watch = ended.get(survey.course_id or 0)
        # `opens_at` is when it was begun: what is written after a lecture is for the next one.
        if watch and watch.ended_at and (survey.opens_at or 0) <= watch.ended_at:
            closes_at = watch.ended_at + OPEN_AFTER_END_S
            update(db(), "surveys", survey.id, lecture_id=watch.lecture_id, closes_at=closes_at)
            for lang in {visit.lang for visit in watch.visits.values() if visit.view != "transcript"}:
                for question in questions_of(db(), survey.id):
                    translated_questions().of(question, watch.course_id, lang)  # to be there when pages ask
