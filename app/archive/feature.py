from babel import dates
from flask import Flask

from app.archive import lecture_pages, retention, search_pages
from app.archive.documents import clock
from app.archive.translating import Translations
from app.i18n import N_, current_locale, local_time
from app.live import signals
from app.live.service import live
from app.pages import Link, add_link, fill_slot


def register(app: Flask) -> None:
    app.extensions["archive_translations"] = Translations()
    signals.ticked.connect(retention.tick, live())
    for pages in (lecture_pages, search_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.filters.update(duration=clock, date=_date)
    app.jinja_env.globals.update(retention=retention)
    fill_slot(app, "course", "archive/card.html")
    add_link(app, "main", Link(N_("Archive"), "search.page", order=25))


def _date(moment: float, skeleton: str = "yMMMd") -> str:
    return dates.format_skeleton(skeleton, local_time(moment).date(), locale=current_locale())
