from flask import Flask

from app.campus.staff_pages import ADMINISTRATORS, STAFF
from app.core.context import provide
from app.core.i18n import N_
from app.core.pages import Link, add_link
from app.core.scheduler import scheduler
from app.features.staff import (
    course_pages,
    hall_pages,
    notice_pages,
    overview,
    people_pages,
    texts,
    timetable_pages,
)


def register(app: Flask) -> None:
    provide(timetable_pages.Previews())
    scheduler().every(timetable_pages.UNDO_EVERY_S, timetable_pages.undo_unfinished_import)
    for pages in (overview, hall_pages, course_pages, people_pages, timetable_pages, notice_pages, texts):
        app.register_blueprint(pages.blueprint)
    app.register_blueprint(texts.public)
    add_link("main", Link(N_("Staff"), "staff.overview", STAFF, order=70))
    add_link("staff", Link(N_("Overview"), "staff.overview", STAFF, order=0))
    for label, endpoint in (
        (N_("Timetable"), "staff_timetable.day"),
        (N_("Halls"), "staff_halls.index"),
        (N_("Courses"), "staff_courses.index"),
        (N_("People"), "staff_people.index"),
        (N_("Notices"), "staff_notices.index"),
        (N_("Legal texts"), "staff_texts.index"),
    ):
        add_link("staff", Link(label, endpoint, ADMINISTRATORS))
    add_link("footer", Link(N_("Privacy notice"), "texts.privacy"))
    add_link("footer", Link(N_("Imprint"), "texts.imprint"))
