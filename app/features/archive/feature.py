from babel import dates
from flask import Flask

from app.core.i18n import N_, current_locale, local_time
from app.core.pages import Link, add_link, fill_slot
from app.features.archive import erased, lecture_pages, search_pages
from app.lectures import retention
from app.lectures.documents import clock


def register(app: Flask) -> None:
    for pages in (erased, lecture_pages, search_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.filters.update(duration=clock, date=_date)
    app.jinja_env.globals.update(retention=retention)
    fill_slot("course", "archive/card.html")
    add_link("main", Link(N_("Archive"), "search.page", order=25))


def _date(moment: float, skeleton: str = "yMMMd") -> str:
    return dates.format_skeleton(skeleton, local_time(moment).date(), locale=current_locale())
