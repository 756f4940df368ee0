"""An uploaded recording, and how its file arrives.

It has a lecture from the start, so that consent, withdrawal and deletion cover it as they do any other.
The lecture shows in the archive once the audio has been read.
"""

import os
import shutil
from pathlib import Path
from typing import Literal

from msgspec import Struct

from app.core.context import db, now, off_loop, settings
from app.core.database import fetch_all, insert
from app.core.i18n import N_, _
from app.lectures import consent
from app.lectures.consent import Choices
from app.lectures.erasure import erase
from app.lectures.events import Part
from app.lectures.records import change_lecture, create_lecture, get_lecture
from engine.errors import AudimaxError

State = Literal["receiving", "decoding", "transcribing", "done", "failed"]

GIGABYTE = 1024**3
LARGEST_GB = 20
SPARED_GB = 2
"""What an upload must leave free on the disk, for its own decoded audio and for live lectures."""
MOST_AT_ONCE = 30

DISK_FULL = N_("The server's disk is too full for this file. Please tell its administrator.")
PROBLEMS = {
    "not_media": N_("This is not an audio or video file."),
    "no_audio": N_("This file has no audio track."),
    "damaged": N_("This file is damaged: its audio cannot be read to the end."),
    "unfinished": N_("This recording is unfinished: it was cut off before its index was written."),
    "too_long": N_("This recording is longer than %(hours)s hours."),
    "no_speech": N_("No speech was found in this recording."),
    "gone": N_("The server no longer has this file. Please upload it again."),
    "disk_full": DISK_FULL,
}


class NewUpload(Struct, frozen=True):
    """What a lecturer says of a file before sending it."""

    title: str
    held_at: int
    lang: str
    keep_audio: bool
    name: str
    size: int
    modified: str
    resumes: int | None
    """The unfinished upload whose choices the lecturer had before them."""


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
        return folder() / f"{self.lecture_id}.{suffix}"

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


def begin(course_id: int, user_id: int, new: NewUpload) -> Upload:
    """A file that this lecturer has partly sent already goes on where it stopped."""
    receiving = select("u.state = 'receiving'")
    same = (course_id, user_id, new.name, new.size, new.modified)
    begun = next((u for u in receiving if (u.course_id, u.user_id, u.name, u.size, u.modified) == same), None)
    if begun is None:
        _require_room(course_id, new.size, sum(u.size - u.bytes_of("media") for u in receiving))
    with db().atomic():
        lecture_id = begun.lecture_id if begun else _insert(course_id, user_id, new)
        if not begun or new.resumes == lecture_id:  # else the form holds only its defaults
            change_lecture(db(), lecture_id, title=new.title, lang=new.lang, started_at=new.held_at)
            change(lecture_id, keep_audio=new.keep_audio)
            consent.give(
                db(), user_id, course_id, Choices(True, new.keep_audio), now(), lecture_id=lecture_id
            )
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


def start_over(lecture_id: int, length: int, first_line: int) -> None:
    """Transcribe it from its start. A recording that was finished long ago may have no row."""
    sql = """INSERT OR IGNORE INTO uploads (lecture_id, state, name, size, modified, keep_audio, changed_at)
             VALUES (?, 'done', '', 0, '', 1, 0)"""
    db().execute(sql, [lecture_id])
    change(lecture_id, state="transcribing", length=length, heard=0, next_line=first_line, open_line="[]")


def fail(lecture_id: int, problem: str) -> None:
    """`Intake` then takes it out of the archive."""
    change(lecture_id, state="failed", problem=problem, open_line="[]")


def remove(upload: Upload) -> None:
    """Cancel it, or take a failure off the list. What is done by now stays in the archive."""
    if upload.state != "done" and (lecture := get_lecture(db(), upload.lecture_id)):
        erase([lecture], Part.EVERYTHING)


def delete(lecture_id: int) -> None:
    db().execute("DELETE FROM uploads WHERE lecture_id = ?", [lecture_id])


def _require_room(course_id: int, size: int, promised: int) -> None:
    if size <= 0:
        raise AudimaxError(_("This file is empty."))
    if size > LARGEST_GB * GIGABYTE:
        raise AudimaxError(_("This file is larger than %(size)s GB.", size=LARGEST_GB))
    if len(select("l.course_id = ? AND u.state NOT IN ('done', 'failed')", course_id)) >= MOST_AT_ONCE:
        raise AudimaxError(_("A course can have %(count)s recordings under way at most.", count=MOST_AT_ONCE))
    if shutil.disk_usage(folder()).free - promised - size < SPARED_GB * GIGABYTE:
        raise AudimaxError(_(DISK_FULL))


def _insert(course_id: int, user_id: int, new: NewUpload) -> int:
    lecture = create_lecture(
        db(),
        course_id=course_id,
        user_id=user_id,
        lang=new.lang,
        state="ended",
        keep_text=False,
        keep_audio=False,
        started_at=new.held_at,
        ended_at=now(),
        sender="upload",
        origin="upload",
        transcribed=False,
    )
    file = {"name": new.name, "size": new.size, "modified": new.modified}
    return insert(
        db(), "uploads", lecture_id=lecture.id, state="receiving", keep_audio=False, changed_at=now(), **file
    )


def _write(path: Path, offset: int, data: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())  # else gigabytes pile up, and the next write to the database waits for them


def folder() -> Path:
    return settings().data / "uploads"
