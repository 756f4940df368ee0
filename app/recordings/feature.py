import itertools

from flask import Flask

from app.archive import signals as archive_signals
from app.live import signals
from app.live.consent import Purpose
from app.live.lectures import Lecture
from app.live.service import live
from app.pages import fill_slot
from app.recordings import first_pass, routes, second_pass, uploads
from app.recordings.scheduler import Scheduler
from engine.bus.messages import Event, Transcribed


class Transcribing:
    """Connects uploads and the second pass to what happens in the server."""

    def __init__(self, app: Flask) -> None:
        self.intake = uploads.Intake(app)
        self.scheduler = Scheduler(app, lambda: itertools.chain(first_pass.waiting(), second_pass.waiting()))

    def tick(self, _sender: object, **_details: object) -> None:
        self.intake.tick()
        self.scheduler.tick()

    def hear(self, _sender: object, event: Event) -> None:
        self.scheduler.hear(event)
        if isinstance(event, Transcribed):
            self.intake.tidy()

    def enlist(self, _sender: object, lecture: Lecture) -> None:
        second_pass.enlist(lecture)

    def withdraw(self, _sender: object, lecture_ids: list[int], purpose: Purpose) -> None:
        uploads.withdraw(lecture_ids, purpose)
        self.tidy(_sender)

    def tidy(self, _sender: object, **_details: object) -> None:
        self.intake.tidy()


def register(app: Flask) -> None:
    transcribing = app.extensions["transcribing"] = Transcribing(app)
    signals.ticked.connect(transcribing.tick, live())
    signals.engine_event.connect(transcribing.hear, live())
    signals.lecture_ended.connect(transcribing.enlist, live())
    signals.consent_withdrawn.connect(transcribing.withdraw, live())
    archive_signals.lecture_deleted.connect(transcribing.tidy, live())
    app.register_blueprint(routes.blueprint)
    app.jinja_env.globals["second_pass_pending"] = second_pass.is_pending
    fill_slot(app, "course", "recordings/card.html")
    fill_slot(app, "archive_course", "recordings/link.html")
    fill_slot(app, "archive_tools", "recordings/status.html")
