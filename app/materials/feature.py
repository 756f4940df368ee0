from flask import Flask

from app.context import db
from app.i18n import N_
from app.live.service import live
from app.materials import lecturer_pages, reader_pages, staff_page, terms
from app.materials.suggestions import Suggestions
from app.pages import Link, add_link, fill_slot


def register(app: Flask) -> None:
    live().glossary_of = lambda course_id: terms.course_glossary(db(), course_id)
    app.extensions["term_suggestions"] = Suggestions()
    for pages in (lecturer_pages, reader_pages, staff_page):
        app.register_blueprint(pages.blueprint)
    for slot in ("course_before", "console"):
        fill_slot(app, slot, "materials/card.html")
    for slot in ("reader_end", "reader_settings"):
        fill_slot(app, slot, f"materials/{slot}.html")
    add_link(app, "main", Link(N_("Languages"), "languages.overview", ("administrator",), order=60))
