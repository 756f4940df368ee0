"""An uploaded recording, from its first byte until its audio lies ready to be transcribed.

It has a lecture from the start, so that consent, withdrawal and deletion cover it as they do any other.
The lecture shows in the archive once the audio has been read.
"""

import contextlib
import os
import shutil
from functools import partial
from pathlib import Path
from typing import Literal

import gevent
from msgspec import Struct

from app.core.context import db, now, off_loop, settings
from app.core.database import fetch_all, insert
from app.core.files.subprocesses import Refusal, run_in_subprocess
from app.core.i18n import N_, _
from app.core.scheduler import scheduler
from app.features.recordings.decoding import decode
from app.lectures import consent
from app.lectures.audio import audio_store
from app.lectures.consent import Choices
from app.lectures.erasure import erase
from app.lectures.events import Erased, Part
from app.lectures.records import change_lecture, create_lecture, get_lecture
from engine.errors import AudimaxError

State = Literal["receiving", "decoding", "transcribing", "done", "failed"]

GIGABYTE = 1024**3
LARGEST_GB = 20
SPARED_GB = 2
"""What an upload must leave free on the disk, for its own decoded audio and for live lectures."""
MOST_AT_ONCE = 30
DECODING_S = 3600
ABANDONED_AFTER_S = 24 * 3600
LISTED_S = 7 * 24 * 3600

DISK_FULL = N_("The server's disk is too full for this file. Please tell its administrator.")
PROBLEMS = {
    "not_media": N_("This is not an audio or video file."),
    "no_audio": N_("This file has no audio track."),
    "damaged": N_("This file is damaged: its audio cannot be read to the end."),
    "too_long": N_("This recording is longer than %(hours)s hours."),
    "no_speech": N_("No speech was found in this recording."),
    "gone": N_("The server no longer has this file. Please upload it again."),
    "disk_full": DISK_FULL,
}
FILES: dict[State, tuple[str, ...]] = {
    "receiving": ("media",),
    "decoding": ("media", "pcm"),
    "transcribing": ("pcm",),
}


class Offer(Struct, frozen=True):
    """What a lecturer says of a file before sending it."""

    title: str
    held_at: int
    lang: str
    keep_audio: bool
    name: str
    size: int
    modified: str


class Upload(Struct, frozen=True):
    lecture_id: int
    course_id: int
    user_id: int | None
    title: str
    lang: str
    state: State
    name: str
    size: int
    modified: str
    keep_audio: bool
    changed_at: float
    length: int
    heard: int
    next_line: int
    open_line: str
    problem: str | None

    def path(self, suffix: str) -> Path:
        return _folder() / f"{self.lecture_id}.{suffix}"

    def bytes_of(self, suffix: str) -> int:
        return path.stat().st_size if (path := self.path(suffix)).exists() else 0


def select(condition: str, *values: object) -> list[Upload]:
    """Oldest first. The condition is on the upload `u` and its lecture `l`."""
    sql = f"""SELECT u.*, l.course_id, l.user_id, l.title, l.lang
              FROM uploads u JOIN lectures l ON l.id = u.lecture_id WHERE {condition} ORDER BY u.lecture_id"""
    return fetch_all(db(), Upload, sql, values)


def get_upload(lecture_id: int) -> Upload | None:
    return next(iter(select("u.lecture_id = ?", lecture_id)), None)


def change(lecture_id: int, **values: object) -> None:
    assignments = "".join(f", {name} = ?" for name in values)
    sql = f"UPDATE uploads SET changed_at = ?{assignments} WHERE lecture_id = ?"
    db().execute(sql, [now(), *values.values(), lecture_id])


def begin(course_id: int, user_id: int, offer: Offer) -> Upload:
    """A file that this lecturer has partly sent already goes on where it stopped."""
    receiving = select("u.state = 'receiving'")
    same = (course_id, user_id, offer.name, offer.size, offer.modified)
    begun = next((u for u in receiving if (u.course_id, u.user_id, u.name, u.size, u.modified) == same), None)
    if begun is None:
        _require_room(course_id, offer.size, sum(u.size - u.bytes_of("media") for u in receiving))
    described = {"title": offer.title, "lang": offer.lang, "started_at": offer.held_at}
    with db().atomic():
        lecture_id = begun.lecture_id if begun else _insert(course_id, user_id, offer)
        change_lecture(db(), lecture_id, **described)
        change(lecture_id, keep_audio=offer.keep_audio)
        consent.give(db(), user_id, course_id, Choices(True, offer.keep_audio), now(), lecture_id=lecture_id)
    [upload] = select("u.lecture_id = ?", lecture_id)
    upload.path("media").touch(mode=0o600)
    return upload


def receive(upload: Upload, offset: int, data: bytes) -> int:
    """Returns how much of the file is here. A part that comes twice or too early does no harm."""
    if upload.state != "receiving":
        return upload.size
    if offset < 0 or offset + len(data) > upload.size:
        raise AudimaxError(_("The file has changed while it was being sent. Please choose it again."))
    try:
        if offset <= upload.bytes_of("media"):
            off_loop(_write, upload.path("media"), offset, data)
    except FileNotFoundError:
        raise AudimaxError(_(PROBLEMS["gone"])) from None
    except OSError:
        raise AudimaxError(_(DISK_FULL)) from None
    received = upload.bytes_of("media")
    if select("u.lecture_id = ? AND u.state = 'receiving'", upload.lecture_id):
        change(upload.lecture_id, state="decoding" if received == upload.size else "receiving")
    return received


def fail(lecture_id: int, problem: str) -> None:
    """Nothing of it stays in the archive."""
    change(lecture_id, state="failed", problem=problem, open_line="[]")
    if lecture := get_lecture(db(), lecture_id):
        scheduler().soon(partial(erase, [lecture], Part.CONTENT))


def remove(upload: Upload) -> None:
    """Cancel it, or take it off the list: what is done stays in the archive."""
    if upload.state == "done":
        db().execute("DELETE FROM uploads WHERE lecture_id = ?", [upload.lecture_id])
    elif lecture := get_lecture(db(), upload.lecture_id):
        erase([lecture], Part.EVERYTHING)


class Intake:
    """Decodes what has arrived, one file at a time, and deletes the files that no upload needs."""

    def __init__(self) -> None:
        _folder().mkdir(mode=0o700, exist_ok=True)
        self._decoding: tuple[int, gevent.Greenlet] | None = None

    def tick(self) -> None:
        stale = (
            "u.state = 'receiving' AND u.changed_at < ? OR u.state IN ('done', 'failed') AND u.changed_at < ?"
        )
        for upload in select(stale, now() - ABANDONED_AFTER_S, now() - LISTED_S):
            remove(upload)
        self.tidy()
        if not self._decoding or self._decoding[1].dead:
            for upload in select("u.state = 'decoding'")[:1]:
                self._decoding = upload.lecture_id, scheduler().soon(partial(self._decode, upload))

    def follow_erasure(self, erased: Erased) -> None:
        if Part.RECORD in erased.parts or (erased.withdrawn and Part.TEXT in erased.parts):
            db().execute("DELETE FROM uploads WHERE lecture_id = ?", [erased.lecture.id])
        elif erased.withdrawn and Part.AUDIO in erased.parts:
            change(erased.lecture.id, keep_audio=False)
        self.tidy()

    def tidy(self) -> None:
        active = {upload.lecture_id: upload for upload in select("u.state NOT IN ('done', 'failed')")}
        if self._decoding and self._decoding[0] not in active and self._decoding[1] != gevent.getcurrent():
            self._decoding[1].kill(block=False)
        needed = {upload.path(suffix) for upload in active.values() for suffix in FILES[upload.state]}
        for path in set(_folder().iterdir()) - needed:
            path.unlink()

    def _decode(self, upload: Upload) -> None:
        problem: str | None = "damaged" if upload.path("media").exists() else "gone"
        if problem != "gone":
            with contextlib.suppress(Refusal), gevent.Timeout(DECODING_S, False):
                problem = run_in_subprocess(decode, upload.path("media"), upload.path("pcm").resolve())
        if still := get_upload(upload.lecture_id):
            if problem:
                fail(still.lecture_id, problem)
            else:
                _publish(still)
        self.tidy()


def _publish(upload: Upload) -> None:
    if upload.keep_audio:
        audio_store().adopt(upload.lecture_id, upload.path("pcm"))
    with db().atomic():
        change_lecture(db(), upload.lecture_id, keep_text=True, keep_audio=upload.keep_audio)
        change(upload.lecture_id, state="transcribing", length=upload.bytes_of("pcm") // 2)
    audio_store().finish(upload.lecture_id)


def _require_room(course_id: int, size: int, promised: int) -> None:
    if size <= 0:
        raise AudimaxError(_("This file is empty."))
    if size > LARGEST_GB * GIGABYTE:
        raise AudimaxError(_("This file is larger than %(size)s GB.", size=LARGEST_GB))
    if len(select("l.course_id = ? AND u.state NOT IN ('done', 'failed')", course_id)) >= MOST_AT_ONCE:
        raise AudimaxError(_("A course can have %(count)s recordings under way at most.", count=MOST_AT_ONCE))
    if shutil.disk_usage(_folder()).free - promised - size < SPARED_GB * GIGABYTE:
        raise AudimaxError(_(DISK_FULL))


def _insert(course_id: int, user_id: int, offer: Offer) -> int:
    lecture = create_lecture(
        db(),
        course_id=course_id,
        user_id=user_id,
        lang=offer.lang,
        state="ended",
        keep_text=False,
        keep_audio=False,
        started_at=offer.held_at,
        ended_at=now(),
        sender="upload",
        origin="upload",
        transcribed=False,
    )
    file = {"name": offer.name, "size": offer.size, "modified": offer.modified}
    return insert(
        db(), "uploads", lecture_id=lecture.id, state="receiving", keep_audio=False, changed_at=now(), **file
    )


def _write(path: Path, offset: int, data: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())  # else gigabytes pile up, and the next write to the database waits for them


def _folder() -> Path:
    return settings().data / "uploads"
