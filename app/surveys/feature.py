from flask import Flask
from sqlite_utils import Database

from app.context import db, now
from app.database import empty_wal
from app.i18n import N_
from app.live import signals
from app.live.service import live
from app.pages import Link, add_link, fill_slot
from app.staff.frame import STAFF
from app.study.chores import EachMinute
from app.study.closing import period_closed
from app.study.counting import observed
from app.study.terms import Term, day_of
from app.surveys import answers, forms, lecturer_pages, offers, releasing, staff_pages, store, student_pages
from app.surveys.glosses import Glosses


def register(app: Flask) -> None:
    app.extensions["glosses"] = Glosses()
    tidying = app.extensions["survey_tidying"] = EachMinute(Tidying().run)
    signals.ticked.connect(tidying, live())
    observed.connect(offers.open_content_questions, live())
    period_closed.connect(_release)
    for pages in (student_pages, staff_pages, lecturer_pages):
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
        fill_slot(app, slot, f"surveys/{slot}.html")
    add_link(app, "staff", Link(N_("Surveys"), "surveys.index", STAFF, order=61))


class Tidying:
    def __init__(self) -> None:
        self._pooled = 0

    def run(self) -> None:
        releasing.release_closed_surveys(db(), now())
        expired = db().execute("DELETE FROM survey_receipts WHERE expires_at <= ?", [now()]).rowcount
        [(pooled,)] = db().execute("SELECT total(n) FROM survey_pools")
        if expired or pooled != self._pooled:
            empty_wal(db())  # its pages hold each state of a pool, and so the answers in their order
            self._pooled = pooled


def _release(database: Database, term: Term) -> None:
    releasing.release_at_period_end(database, term, day_of(now()))
