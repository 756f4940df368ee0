"""Passes lines on to the live log's readers: new ones, and those that a person has replaced."""

from collections.abc import Collection

from app.core.events import publish
from app.lectures.events import LineFinal, LinesReplaced, PassageCut
from app.lectures.lines import Lines, changes
from app.lectures.log import Entry
from app.lectures.records import Lecture
from app.live import archiving
from app.live.audience import audience
from app.live.sessions import sessions


def send_line(lecture_id: int, entry: Entry, delay: float | None) -> None:
    session, line = sessions().get(lecture_id), entry.caption
    assert session
    if sessions().latest(session.lecture.course_id) is session:
        audience().send_caption(session.lecture.course_id, entry, delay)
    if line.final and line.source and line.text and session.wrapped_up:  # a late reader has asked for it
        archiving.keep(session, line.id, 1)
    elif line.final and not (line.source or line.revision):
        publish(LineFinal(session.lecture, line))


def follow_replacement(replaced: LinesReplaced) -> None:
    if session := sessions().get(replaced.lecture.id):
        for line in replaced.lines:
            session.stream.revise(line)
    if corrected := [line.id for line in replaced.lines if line.text or line.source]:
        _send_edits(replaced.lecture, corrected)


def follow_cut(cut: PassageCut) -> None:
    _send_edits(cut.lecture, ())


def _send_edits(lecture: Lecture, ids: Collection[int]) -> None:
    """For pages that show another lecture than the log's latest, and for students' notes."""
    audience().send(lecture.course_id, "edited", changes(Lines(lecture), ids))
