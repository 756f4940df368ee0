from flask import Flask

from app.campus.terms.store import GlossaryChanged
from app.core.context import provide
from app.core.events import listen
from app.core.pages import fill_slot
from app.features.glossary import lecturer_pages, proposal_pages, reader_pages
from app.features.glossary.prepared import PreparedGlossaries
from app.features.glossary.suggestions import Suggestions


def register(app: Flask) -> None:
    provide(Suggestions())
    listen(GlossaryChanged, provide(PreparedGlossaries()).follow_change)
    for pages in (lecturer_pages, proposal_pages, reader_pages):
        app.register_blueprint(pages.blueprint)
    for slot in ("course_before", "console"):
        fill_slot(slot, "glossary/card.html")
    for slot in ("reader_end", "reader_settings"):
        fill_slot(slot, f"glossary/{slot}.html")
