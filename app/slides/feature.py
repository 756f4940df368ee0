from flask import Flask

from app.pages import fill_slot
from app.slides import decks, lecturer_pages, reader_pages, turns
from app.slides.stage import Stage
from app.sweeping import sweep_hourly
from app.translating import Translating


def register(app: Flask) -> None:
    app.extensions["slide_stage"] = Stage()
    app.extensions["slide_translations"] = Translating("slide")
    sweep_hourly(app, turns.sweep, decks.sweep)
    for pages in (lecturer_pages, reader_pages):
        app.register_blueprint(pages.blueprint)
    for slot in ("reader_before", "archive_side"):
        fill_slot(app, slot, "slides/pane.html")
    fill_slot(app, "console_first", "slides/console.html")
    fill_slot(app, "course_first", "slides/card.html")
