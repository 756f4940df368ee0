from flask import Flask

from app.campus.staff_pages import STAFF
from app.core.context import provide, settings
from app.core.events import listen
from app.core.i18n import N_
from app.core.pages import Link, add_link, fill_slot
from app.core.scheduler import MINUTE_S, scheduler
from app.features.study import (
    answer_pages,
    content_pages,
    evaluation_pages,
    survey_pages,
    tables,
    visit_pages,
)
from app.features.study.closing import Traces, release_what_is_due
from app.features.study.counting import Counting
from app.features.study.surveys import answers, editing, store, timing
from app.features.study.surveys.translated_questions import TranslatedQuestions
from app.features.study.terms import present_term
from app.lectures.events import ArchiveUsed, LectureStarting


def register(app: Flask) -> None:
    counting = provide(Counting(settings().data))
    provide(TranslatedQuestions())
    for each_second in (counting.observe, timing.open_content_questions, counting.store):
        scheduler().every(1, each_second)
    for each_minute in (release_what_is_due, Traces().drop):
        scheduler().every(MINUTE_S, each_minute)
    listen(LectureStarting, lambda event: counting.begin(event.lecture))
    listen(ArchiveUsed, visit_pages.count_archive_use)
    for pages in (visit_pages, answer_pages, content_pages, survey_pages, evaluation_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.filters["number"] = tables.shown_number
    app.jinja_env.tests["subtotal"] = lambda cell: isinstance(cell, tables.Subtotal)
    app.jinja_env.globals["sends_privacy_control"] = visit_pages.sends_privacy_control
    app.jinja_env.globals["surveys"] = {
        "worded": store.worded,
        "language_of": store.language_of,
        "level_question": store.LEVEL_QUESTION,
        "levels": store.LEVELS,
        "sections": store.SECTIONS,
        "longest_comment": answers.LONGEST_COMMENT,
        "longest_text": editing.LONGEST_TEXT,
        "longest_option": editing.LONGEST_OPTION,
        "term_questionnaire": timing.term_questionnaire,
        "present_term": present_term,
    }
    fill_slot("reader_end", "study/reader_end.html")
    for slot in ("reader_main", "reader_settings", "course_before", "archive_course"):
        fill_slot(slot, f"study/surveys/{slot}.html")
    add_link("staff", Link(N_("Evaluation"), "evaluation.overview", STAFF, order=60))
    add_link("staff", Link(N_("Surveys"), "surveys.index", STAFF, order=61))
    add_link("footer", Link(N_("What is counted"), "counting.explanation", order=40))
