from flask import Flask

from app.campus.staff_pages import STAFF
from app.core.context import provide, settings
from app.core.events import listen
from app.core.i18n import N_
from app.core.pages import Link, add_link, fill_slot
from app.core.scheduler import MINUTE_S, scheduler
from app.features.study import closing, staff_pages, student_pages, tables
from app.features.study.counting import Counting
from app.features.study.student_pages import count_archive_use
from app.features.study.surveys import answers, forms, lecturer_pages, offers, store
from app.features.study.surveys import staff_pages as survey_staff_pages
from app.features.study.surveys import student_pages as survey_student_pages
from app.features.study.surveys.tidying import Tidying
from app.features.study.surveys.translated_questions import TranslatedQuestions
from app.lectures.events import ArchiveUsed, LectureStarting


def register(app: Flask) -> None:
    counting = provide(Counting(settings().data))
    provide(TranslatedQuestions())

    def observe() -> None:
        counting.observe()
        offers.open_content_questions()

    scheduler().every(1, observe)
    scheduler().every(1, counting.store)
    scheduler().every(MINUTE_S, closing.close_if_due)
    scheduler().every(MINUTE_S, Tidying().run)
    listen(LectureStarting, lambda event: counting.begin(event.lecture))
    listen(ArchiveUsed, lambda event: count_archive_use(event.course_id, event.use, event.format))
    app.register_blueprint(student_pages.blueprint)
    app.register_blueprint(staff_pages.blueprint)
    app.jinja_env.filters["number"] = tables.shown_number
    app.jinja_env.tests["subtotal"] = lambda cell: isinstance(cell, tables.Subtotal)
    app.jinja_env.globals["sends_privacy_control"] = student_pages.sends_privacy_control
    fill_slot("reader_end", "study/reader_end.html")
    add_link("staff", Link(N_("Evaluation"), "evaluation.overview", STAFF, order=60))
    add_link("footer", Link(N_("What is counted"), "counting.explanation", order=40))
    _register_surveys(app)


def _register_surveys(app: Flask) -> None:
    for pages in (survey_student_pages, survey_staff_pages, lecturer_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.globals["surveys"] = {
        "worded": store.worded,
        "language_of": store.language_of,
        "level_question": store.LEVEL_QUESTION,
        "levels": store.LEVELS,
        "sections": store.SECTIONS,
        "longest_comment": answers.LONGEST_COMMENT,
        "longest_text": forms.LONGEST_TEXT,
        "longest_option": forms.LONGEST_OPTION,
        "term_questionnaire": offers.term_questionnaire,
        "present_term": offers.present_term,
    }
    for slot in ("reader_main", "reader_settings", "course_before", "archive_course"):
        fill_slot(slot, f"study/surveys/{slot}.html")
    add_link("staff", Link(N_("Surveys"), "surveys.index", STAFF, order=61))
