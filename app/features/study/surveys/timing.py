"""Which survey a student is asked when."""

from collections.abc import Iterator

from app.core.context import db, let_captions_pass, now
from app.core.database import update
from app.features.study.counting import OPEN_AFTER_END_S, counting
from app.features.study.surveys.store import Survey, newest_open, questions_of, surveys_where
from app.features.study.surveys.translated_questions import translated_questions
from app.features.study.terms import DAY, day_of, present_term
from app.features.study.visits import OpenLecture

DAYS_BEFORE_TERM_END = 21


def term_questionnaire() -> Survey | None:
    """From the last weeks of teaching through the break, in which students learn for their exams."""
    if day_of(now()) <= present_term().ends_on - DAYS_BEFORE_TERM_END * DAY:
        return None
    return newest_open(surveys_where(db(), "kind = 'questionnaire' AND at_term_end"), now())


def after_lecture(lecture: OpenLecture) -> Iterator[Survey]:
    poll = newest_open(surveys_where(db(), "kind = 'poll'"), now())
    for survey in (poll, *surveys_where(db(), "lecture_id = ?", lecture.lecture_id)):
        if survey and questions_of(db(), survey.id):
            yield survey


def open_content_questions() -> None:
    """Once their course's lecture has ended. A false start that nobody saw does not use them up."""
    ended = {each.course_id: each for each in counting().lectures.values() if each.ended_at and each.visits}
    for survey in surveys_where(db(), "kind = 'content' AND lecture_id IS NULL") if ended else ():
        lecture = ended.get(survey.course_id or 0)
        # `opens_at` is when it was begun: what is written after a lecture is for the next one.
        if lecture and lecture.ended_at and (survey.opens_at or 0) <= lecture.ended_at:
            closes_at = lecture.ended_at + OPEN_AFTER_END_S
            update(db(), "surveys", survey.id, lecture_id=lecture.lecture_id, closes_at=closes_at)
            for lang in {visit.lang for visit in lecture.visits.values() if visit.view != "transcript"}:
                # To be there when pages ask.
                translated_questions().of(questions_of(db(), survey.id), lecture.course_id, lang)
                let_captions_pass()
