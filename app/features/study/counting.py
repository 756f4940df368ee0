"""Keeps the open lectures' visits in memory, with a copy in a file for each, in case of a restart."""

import logging
from collections import Counter
from pathlib import Path

import msgspec

from app.core.context import db, now, service
from app.features.study import usage
from app.features.study.visits import Visit, Watch, visit_key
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
        self.watches: dict[int, Watch] = {}
        self.archive_use: Counter[usage.ArchiveUse] = Counter()
        self.heartbeat_s = HEARTBEAT_S
        """Longer on a very large campus. A page that is hidden or closed still reports at once."""
        self._folder = data / "visits"
        self._saved_at: dict[int, float] = {}
        self._restored: set[int] = set()
        """Lectures that were running when the server stopped."""
        self._has_started = False

    def watch_of(self, course_id: int, lecture_id: int) -> Watch | None:
        watch = self.watches.get(lecture_id)
        return watch if watch and watch.course_id == course_id and not _is_over(watch) else None

    def visit_of(self, watch: Watch, visit_id: str) -> Visit | None:
        return watch.visits.get(visit_key(visit_id))

    def has_room(self, watch: Watch) -> bool:
        in_all = sum(len(each.visits) for each in self.watches.values())
        return len(watch.visits) < MOST_IN_A_LECTURE and in_all < MOST_IN_ALL

    def begin(self, lecture: Lecture) -> Watch:
        watch = Watch(lecture.id, lecture.course_id, lecture.hall_id, lecture.lang, lecture.started_at, now())
        return self.watches.setdefault(lecture.id, watch)

    def observe(self) -> None:
        """Each second. It writes nothing, so that it goes on when the disk is full."""
        if not self._has_started:  # not in __init__: only the process that ticks owns the folder
            self._has_started = True
            self._restore()
        moment, running = now(), {session.lecture.id: session for session in sessions().all_running()}
        for lecture_id, session in running.items():
            watch = self.watches.get(lecture_id) or self.begin(session.lecture)
            seconds, watch.seen_at = moment - watch.seen_at, moment
            if lecture_id in self._restored:
                self._restored.remove(lecture_id)
                watch.conditions.add_trouble("server", seconds)
            else:
                watch.conditions.note(session, seconds)
        for watch in self.watches.values():
            if watch.ended_at is None and watch.lecture_id not in running:
                lecture = get_lecture(db(), watch.lecture_id)
                watch.ended_at = (lecture and lecture.ended_at) or moment
        reporting = sum(len(watch.visits) for watch in self.watches.values() if not watch.ended_at)
        self.heartbeat_s = max(HEARTBEAT_S, reporting // HEARTBEATS_A_SECOND)

    def store(self) -> None:
        """Each second, a little at a time."""
        moment = now()
        over = [watch for watch in self.watches.values() if _is_over(watch)]
        for watch in over:  # first, so that the ids leave the disk on time even when it is full
            self._path(watch.lecture_id).unlink(missing_ok=True)
        for watch in over[:CLOSED_EACH_TICK]:
            usage.close_lecture(db(), watch)
            del self.watches[watch.lecture_id]
            self._saved_at.pop(watch.lecture_id, None)
        due = [each for each in self.watches if moment - self._saved_at.get(each, 0) >= SAVE_EVERY_S]
        for lecture_id in due[: len(self.watches) // SAVE_EVERY_S + 1]:
            if not _is_over(self.watches[lecture_id]):
                self._save(self.watches[lecture_id])
            self._saved_at[lecture_id] = moment
        if self.archive_use:
            usage.note_archive_use(db(), self.archive_use)
            self.archive_use.clear()

    def _path(self, lecture_id: int) -> Path:
        return self._folder / f"{lecture_id}.json"

    def _save(self, watch: Watch) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        draft = self._folder / DRAFT
        try:
            draft.write_bytes(msgspec.json.encode(watch))
            draft.replace(self._path(watch.lecture_id))
        finally:
            draft.unlink(missing_ok=True)

    def _restore(self) -> None:
        (self._folder / DRAFT).unlink(missing_ok=True)
        for path in sorted(self._folder.glob("*.json")):
            try:
                watch = msgspec.json.decode(path.read_bytes(), type=Watch)
            except msgspec.DecodeError:  # cut short by a power failure; the next heartbeats make up for it
                log.warning("The visits in %s are unreadable.", path.name)
                path.unlink()
                continue
            self.watches[watch.lecture_id] = watch
            self._restored |= set() if watch.ended_at else {watch.lecture_id}


def _is_over(watch: Watch) -> bool:
    return watch.ended_at is not None and now() - watch.ended_at >= OPEN_AFTER_END_S


def counting() -> Counting:
    return service(Counting)
