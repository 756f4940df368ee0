from flask import Flask

from app.core.context import provide
from app.core.events import listen
from app.core.pages import fill_slot
from app.core.scheduler import HOUR_S, scheduler
from app.features.slides import decks, lecturer_pages, reader_pages, turns
from app.features.slides.timeline import Timelines
from app.features.slides.tracker import SlideTracker
from app.features.slides.translations import SlideJobs
from app.lectures.events import Erased


def register(app: Flask) -> None:
    provide(SlideTracker())
    provide(SlideJobs("slide"))
    listen(Erased, provide(Timelines()).follow_erasure)
    scheduler().every(HOUR_S, turns.sweep)
    scheduler().every(HOUR_S, decks.sweep)
    for pages in (lecturer_pages, reader_pages):
        app.register_blueprint(pages.blueprint)
    for slot in ("reader_before", "archive_side"):
        fill_slot(slot, "slides/pane.html")
    fill_slot("console_first", "slides/console.html")
    fill_slot("course_first", "slides/card.html")
