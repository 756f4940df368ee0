from flask import Flask

from app.archive import signals as archive_signals
from app.context import settings
from app.editing import editor_pages, overview, reader_pages, remarks, request_pages
from app.editing.wording import LONGEST_LINE
from app.i18n import N_
from app.live import signals
from app.live.service import live
from app.pages import Link, add_link, fill_slot


def register(app: Flask) -> None:
    app.extensions["unkept_remarks"] = remarks.open_unkept(settings().data)
    signals.ticked.connect(remarks.sweep_unkept, live())
    for deleted in (
        signals.consent_withdrawn,
        archive_signals.lecture_deleted,
        archive_signals.audio_expired,
    ):
        deleted.connect(remarks.sweep, live())
    for pages in (editor_pages, reader_pages, request_pages):
        app.register_blueprint(pages.blueprint)
    app.jinja_env.globals.update(editing=overview, longest_line=LONGEST_LINE)
    for slot in ("banner", "console", "course", "reader_settings", "archive_tools"):
        fill_slot(app, slot, f"editing/{slot}.html")
    for slot in ("reader_end", "archive_end"):
        fill_slot(app, slot, "editing/line_menu.html")
    add_link(app, "footer", Link(N_("My notes"), "lines.notes", order=20))
    add_link(app, "footer", Link(N_("Ask for a cut"), "cut_requests.find", order=60))
