"""Keeps the open lectures' visits in memory, with a copy in a file for each, in case of a restart."""

import logging
from collections import Counter
from pathlib import Path

import msgspec

from app.core.context import db, now, service
from app.features.study import usage
from app.features.study.totals import release_lock
from app.features.study.visits import OpenLecture
from app.lectures.records import Lecture, get_lecture
from app.live.sessions import sessions

log = logging.getLogger(__name__)

OPEN_AFTER_END_S = 30 * 60
"""For last heartbeats and the exit poll. Then the visits' ids go."""
SAVE_EVERY_S = 20
MOST_IN_A_LECTURE = 10_000
MOST_IN_ALL = 200_000
HEARTBEAT_S = 60
HEARTBEATS_A_SECOND = 200
CLOSED_EACH_TICK = 2
DRAFT = "draft"


class Counting:
    def __init__(self, data: Path) -> None:
        self.lectures: dict[int, OpenLecture] = {}
        self.archive_use: Counter[usage.ArchiveUse] = Counter()
        self.heartbeat_s = HEARTBEAT_S
        """Longer on a very large campus. A page that is hidden or closed still reports at once."""
        self._folder = data / "visits"
        self._saved_at: dict[int, float] = {}
        self._restored: set[int] = set()
        """Lectures that were running when the server stopped."""
        self._has_started = False

    def open_lecture(self, course_id: int, lecture_id: int) -> OpenLecture | None:
        lecture = self.lectures.get(lecture_id)
        return lecture if lecture and lecture.course_id == course_id and not _is_over(lecture) else None

    def has_room(self, lecture: OpenLecture) -> bool:
        in_all = sum(len(each.visits) for each in self.lectures.values())
        return len(lecture.visits) < MOST_IN_A_LECTURE and in_all < MOST_IN_ALL

    def begin(self, lecture: Lecture) -> OpenLecture:
        place = lecture.id, lecture.course_id, lecture.hall_id, lecture.lang
        return self.lectures.setdefault(lecture.id, OpenLecture(*place, lecture.started_at, now()))

    def observe(self) -> None:
        """Each second. It writes nothing, so that it goes on when the disk is full."""
        if not self._has_started:  # not in __init__: only the process that ticks owns the folder
            self._has_started = True
            self._restore()
        moment, running = now(), {session.lecture.id: session for session in sessions().all_running()}
        for lecture_id, session in running.items():
            lecture = self.lectures.get(lecture_id) or self.begin(session.lecture)
            seconds, lecture.seen_at = moment - lecture.seen_at, moment
            if lecture_id in self._restored:
                self._restored.remove(lecture_id)
                lecture.conditions.add_trouble("server", seconds)
            else:
                lecture.conditions.note(session, seconds)
        for lecture in self.lectures.values():
            if lecture.ended_at is None and lecture.lecture_id not in running:
                stored = get_lecture(db(), lecture.lecture_id)
                lecture.ended_at = (stored and stored.ended_at) or moment
        reporting = sum(len(lecture.visits) for lecture in self.lectures.values() if not lecture.ended_at)
        self.heartbeat_s = max(HEARTBEAT_S, reporting // HEARTBEATS_A_SECOND)

    def store(self) -> None:
        """Each second, a little at a time."""
        moment = now()
        over = [lecture for lecture in self.lectures.values() if _is_over(lecture)]
        for lecture in over:  # first, so that the ids leave the disk on time even when it is full
            self._path(lecture.lecture_id).unlink(missing_ok=True)
        for lecture in over[:CLOSED_EACH_TICK]:
            with release_lock:
                usage.close_lecture(db(), lecture)
            del self.lectures[lecture.lecture_id]
            self._saved_at.pop(lecture.lecture_id, None)
        due = [each for each in self.lectures if moment - self._saved_at.get(each, 0) >= SAVE_EVERY_S]
        for lecture_id in due[: len(self.lectures) // SAVE_EVERY_S + 1]:
            if not _is_over(self.lectures[lecture_id]):
                self._save(self.lectures[lecture_id])
            self._saved_at[lecture_id] = moment
        if self.archive_use:
            with release_lock:
                usage.note_archive_use(db(), self.archive_use)
                self.archive_use.clear()

    def _path(self, lecture_id: int) -> Path:
        return self._folder / f"{lecture_id}.json"

    def _save(self, lecture: OpenLecture) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        draft = self._folder / DRAFT
        try:
            draft.write_bytes(msgspec.json.encode(lecture))
            draft.replace(self._path(lecture.lecture_id))
        finally:
            draft.unlink(missing_ok=True)

    def _restore(self) -> None:
        (self._folder / DRAFT).unlink(missing_ok=True)
        for path in sorted(self._folder.glob("*.json")):
            try:
                lecture = msgspec.json.decode(path.read_bytes(), type=OpenLecture)
            except msgspec.DecodeError:  # cut short by a power failure; the next heartbeats make up for it
                log.warning("The visits in %s are unreadable.", path.name)
                path.unlink()
                continue
            self.lectures[lecture.lecture_id] = lecture
            self._restored |= set() if lecture.ended_at else {lecture.lecture_id}


def _is_over(lecture: OpenLecture) -> bool:
    return lecture.ended_at is not None and now() - lecture.ended_at >= OPEN_AFTER_END_S


def counting() -> Counting:
    return service(Counting)
