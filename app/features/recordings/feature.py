import itertools

from flask import Flask

from app.core.context import provide
from app.core.events import listen
from app.core.pages import fill_slot
from app.core.scheduler import scheduler
from app.features.recordings import first_pass, routes, second_pass
from app.features.recordings.intake import Intake
from app.features.recordings.live_pass import LivePass
from app.features.recordings.pieces import Transcriber
from app.lectures.events import AudioArrived, Erased, LectureEnded, PassageCut


def register(app: Flask) -> None:
    intake = provide(Intake())
    transcriber = provide(Transcriber(lambda: itertools.chain(first_pass.waiting(), second_pass.waiting())))
    scheduler().every(1, intake.tick)
    scheduler().every(1, transcriber.tick)
    live_pass = provide(LivePass())
    scheduler().every(1, live_pass.tick)
    listen(AudioArrived, live_pass.hold)
    listen(Erased, live_pass.forget)
    listen(PassageCut, live_pass.forget)
    listen(LectureEnded, second_pass.enlist)
    listen(Erased, intake.follow_erasure)
    app.register_blueprint(routes.blueprint)
    app.jinja_env.globals["second_pass_pending"] = second_pass.is_pending
    fill_slot("course", "recordings/card.html")
    fill_slot("archive_course", "recordings/link.html")
    fill_slot("archive_tools", "recordings/status.html")
