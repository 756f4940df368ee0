from flask import Flask

from app.core.engine_state import EngineChanged
from app.core.events import listen
from app.core.i18n import N_
from app.core.pages import Link, add_link, fill_slot
from app.core.scheduler import MINUTE_S, scheduler
from app.features.languages import requests, staff_page
from app.features.languages.prefetching import Prefetching


def register(app: Flask) -> None:
    prefetching = Prefetching()
    listen(EngineChanged, prefetching.follow_engine)
    scheduler().every(MINUTE_S, prefetching.tick)
    for pages in (requests, staff_page):
        app.register_blueprint(pages.blueprint)
    for slot in ("reader_end", "reader_settings"):
        fill_slot(slot, f"languages/{slot}.html")
    add_link("main", Link(N_("Languages"), "languages.overview", ("administrator",), order=60))
