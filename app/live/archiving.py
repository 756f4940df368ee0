"""Copies an ended lecture's text from the live log to the archive, if its lecturer chose to keep it."""

from functools import partial

from app.core.context import db, let_captions_pass
from app.core.deferred_writes import writes
from app.core.events import publish
from app.core.scheduler import scheduler
from app.lectures.audio import audio_store
from app.lectures.events import LectureEnded
from app.lectures.log import live_log
from app.lectures.transcript import LINES_AT_ONCE, keep_lines
from app.live.sessions import Session


def wrap_up(session: Session) -> None:
    """Once it has ended and the engine has captioned what was left. It does not wait."""
    is_waiting = session.stream.is_open or session.stream.holds_audio
    if session.lecture.state != "ended" or is_waiting or session.wrapped_up:
        return
    session.wrapped_up = True
    session.stream.close()
    session.stream.mark_unheard()
    audio_store().finish(session.lecture.id)
    if session.lecture.keep_text and live_log().line_count(session.lecture.id) > LINES_AT_ONCE:
        session.change(transcribed=False)
        scheduler().soon(partial(_archive, session))
    else:
        _archive(session)


def keep(session: Session, first: int, count: int) -> None:
    """With their translations."""

    def copy() -> None:
        if session.lecture.keep_text:
            keep_lines(
                db(), session.lecture.id, live_log().final_lines(session.lecture.id, first, first + count)
            )

    writes().write(object(), copy)


def _archive(session: Session) -> None:
    count = live_log().line_count(session.lecture.id) if session.lecture.keep_text else 0
    for first in range(0, count, LINES_AT_ONCE):
        if first:
            let_captions_pass()
        keep(session, first, LINES_AT_ONCE)
    session.change(transcribed=True)
    writes().write(object(), partial(publish, LectureEnded(session.lecture)))  # after its text
