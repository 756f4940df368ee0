from flask import Flask

from app.core.context import provide, settings
from app.core.events import listen
from app.core.i18n import N_
from app.core.pages import Link, add_link, fill_slot
from app.core.scheduler import HOUR_S, scheduler
from app.features.editing import (
    cut_requests,
    editor_pages,
    flags,
    overview,
    reader_pages,
    remarks,
    request_pages,
)
from app.features.editing.wording import LONGEST_LINE
from app.lectures.events import Erased, PassageCut


def register(app: Flask) -> None:
    provide(remarks.Unkept(settings().data))
    listen(Erased, remarks.follow_erasure)
    listen(PassageCut, flags.follow_cut)
    listen(PassageCut, cut_requests.follow_cut)
    scheduler().every(HOUR_S, remarks.sweep_unkept)  # what a crash has left
    for pages in (editor_pages, reader_pages, request_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.globals.update(editing=overview, longest_line=LONGEST_LINE)
    for slot in ("banner", "console", "course", "reader_settings", "archive_tools"):
        fill_slot(slot, f"editing/{slot}.html")
    for slot in ("reader_end", "archive_end"):
        fill_slot(slot, "editing/line_menu.html")
    add_link("footer", Link(N_("My notes"), "lines.notes", order=20))
    add_link("footer", Link(N_("Ask for a cut"), "cut_requests.find", order=60))
