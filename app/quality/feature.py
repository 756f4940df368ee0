from babel.numbers import format_decimal
from flask import Flask

from app.i18n import N_, current_locale
from app.pages import Link, add_link, fill_slot
from app.quality import lecturer_pages, staff_pages, volunteer_pages
from app.staff.frame import STAFF


def register(app: Flask) -> None:
    for pages in (staff_pages, lecturer_pages, volunteer_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.filters["with_decimals"] = with_decimals
    add_link(app, "staff", Link(N_("Quality"), "quality.index", STAFF, order=62))
    fill_slot(app, "archive_tools", "quality/archive_tools.html")


def with_decimals(value: float, digits: int) -> str:
    return format_decimal(value, f"#,##0.{'0' * digits}".rstrip("."), current_locale())
