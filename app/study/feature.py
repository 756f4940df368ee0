from flask import Flask

from app.archive import signals as archive
from app.context import settings
from app.i18n import N_
from app.live import signals
from app.live.lectures import Lecture
from app.live.service import Live, live
from app.pages import Link, add_link, fill_slot
from app.staff.frame import STAFF
from app.study import closing, staff_pages, student_pages, tables
from app.study.chores import EachMinute
from app.study.counting import Counting, observed
from app.study.student_pages import count_archive_use


def register(app: Flask) -> None:
    service = app.extensions["counting"] = Counting(settings().data)
    close = EachMinute(closing.close_if_due)

    def tick(sender: Live) -> None:
        service.observe(sender)
        service.store()
        observed.send(sender)
        close(sender)

    app.extensions["counting_tick"] = tick  # signals hold their listeners weakly
    signals.ticked.connect(tick, live())
    signals.lecture_starting.connect(service.begin, live())
    archive.lecture_opened.connect(_count_opening, live())
    archive.searched.connect(_count_search, live())
    archive.downloaded.connect(_count_download, live())
    app.register_blueprint(student_pages.blueprint)
    app.register_blueprint(staff_pages.blueprint)
    app.jinja_env.filters["number"] = tables.shown_number
    app.jinja_env.tests["subtotal"] = lambda cell: isinstance(cell, tables.Subtotal)
    app.jinja_env.globals["sends_privacy_control"] = student_pages.sends_privacy_control
    fill_slot(app, "reader_end", "study/reader_end.html")
    add_link(app, "staff", Link(N_("Evaluation"), "evaluation.overview", STAFF, order=60))
    add_link(app, "footer", Link(N_("What is counted"), "counting.explanation", order=40))


def _count_opening(_live: Live, lecture: Lecture) -> None:
    count_archive_use(lecture.course_id, "read")


def _count_search(_live: Live, course_id: int | None, **_more: object) -> None:
    count_archive_use(course_id, "search")


def _count_download(_live: Live, lecture: Lecture, format: str, **_more: object) -> None:
    count_archive_use(lecture.course_id, "download", format)
