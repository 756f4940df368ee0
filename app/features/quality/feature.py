import math

from babel.numbers import format_decimal
from flask import Flask

from app.campus.staff_pages import STAFF
from app.core.events import listen
from app.core.i18n import N_, current_locale
from app.core.pages import Link, add_link, fill_slot
from app.core.scheduler import scheduler
from app.features.quality import erasing, lecturer_pages, staff_pages, volunteer_pages
from app.lectures.events import Erased, LinesReplaced, PassageCut


def register(app: Flask) -> None:
    listen(Erased, erasing.follow_erasure)
    listen(PassageCut, erasing.follow_cut)
    listen(LinesReplaced, erasing.follow_replacement)
    scheduler().every(math.inf, erasing.catch_up)  # on the first tick alone
    for pages in (staff_pages, lecturer_pages, volunteer_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.filters["with_decimals"] = with_decimals
    add_link("staff", Link(N_("Quality"), "quality.index", STAFF, order=62))
    fill_slot("archive_tools", "quality/archive_tools.html")


def with_decimals(value: float, digits: int) -> str:
    return format_decimal(value, f"#,##0.{'0' * digits}".rstrip("."), current_locale())
