from flask import Flask

from app.campus.accounts.roles import TEACHING
from app.campus.rights import RightsChanged
from app.campus.terms.store import GlossaryChanged
from app.core.context import provide, services
from app.core.engine_state import EngineChanged, EngineSaid, engine_state
from app.core.events import listen
from app.core.i18n import N_
from app.core.pages import Link, add_link
from app.core.scheduler import scheduler
from app.lectures.events import Erased, LinesReplaced, PassageCut
from app.live import (
    console_events,
    control,
    guard,
    hall_microphone,
    lecturer_pages,
    publishing,
    reader_events,
    sender_events,
    status,
    streams,
    student_pages,
)
from app.live.senders import Senders
from app.live.sessions import Sessions


def register(app: Flask) -> None:
    provide(Sessions())
    provide(Senders(services().socketio))
    provide(student_pages.HallLists())
    listen(RightsChanged, guard.check_everybody)
    listen(Erased, control.follow_erasure)
    listen(PassageCut, publishing.follow_cut)
    listen(LinesReplaced, publishing.follow_replacement)
    listen(GlossaryChanged, streams.follow_glossary)
    listen(EngineSaid, streams.follow_message)
    listen(EngineChanged, streams.follow_engine)
    for each_second in (control.tick, hall_microphone.tick, status.announce_active):
        scheduler().every(1, each_second)
    scheduler().every(status.IDLE_REFRESH_S, status.announce_to_all_readers)
    reader_events.ReaderEvents(reader_events.OwnLectures()).register()
    sender_events.register()
    console_events.register()
    app.register_blueprint(student_pages.blueprint)
    app.register_blueprint(lecturer_pages.blueprint)
    app.add_url_rule("/healthz", view_func=healthz)
    add_link("main", Link(N_("Now"), "read.front", order=10))
    add_link("main", Link(N_("This week"), "read.week", order=20))
    add_link("main", Link(N_("My courses"), "teach.home", TEACHING, order=30))


def healthz() -> tuple[dict[str, str], int]:
    return ({"status": "unavailable"}, 503) if engine_state().outage else ({"status": "ok"}, 200)
