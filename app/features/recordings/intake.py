"""What happens to uploads in the background: decoding, and deleting what is no longer needed."""

import contextlib
import os
from functools import partial
from pathlib import Path

import gevent

from app.core.context import db, now, off_loop
from app.core.files.subprocesses import Refusal, run_in_subprocess
from app.core.scheduler import scheduler
from app.features.recordings import uploads
from app.features.recordings.decoding import decode
from app.features.recordings.uploads import State, Upload
from app.lectures.audio import audio_store
from app.lectures.erasure import erase
from app.lectures.events import Erased, Part
from app.lectures.records import change_lecture, get_lecture

DECODING_S = 3600
ABANDONED_AFTER_S = 24 * 3600
FAILURE_LISTED_S = 7 * 24 * 3600
FILES: dict[State, tuple[str, ...]] = {
    "receiving": ("media",),
    "decoding": ("media", "pcm"),
    "transcribing": ("pcm",),
}


class Intake:
    """Decodes one file at a time."""

    def __init__(self) -> None:
        uploads.folder().mkdir(mode=0o700, exist_ok=True)
        self._decoding: tuple[int, gevent.Greenlet] | None = None

    def tick(self) -> None:
        stale = "u.state = 'receiving' AND u.changed_at < ? OR u.state = 'failed' AND u.changed_at < ?"
        for upload in uploads.select(stale, now() - ABANDONED_AFTER_S, now() - FAILURE_LISTED_S):
            uploads.remove(upload)
        for upload in uploads.select("u.state = 'failed' AND (l.keep_text OR l.keep_audio)"):
            if lecture := get_lecture(db(), upload.lecture_id):
                erase([lecture], Part.CONTENT)
        self.tidy()
        if not self._decoding or self._decoding[1].dead:
            for upload in uploads.select("u.state = 'decoding'")[:1]:
                self._decoding = upload.lecture_id, scheduler().soon(partial(self._decode, upload))

    def follow_erasure(self, erased: Erased) -> None:
        """A failed upload's content is erased too, and its row stays to say why."""
        if Part.RECORD in erased.parts or (erased.withdrawn and Part.TEXT in erased.parts):
            uploads.delete(erased.lecture.id)
        elif Part.AUDIO in erased.parts:
            uploads.change(erased.lecture.id, keep_audio=False)
        self.tidy()

    def tidy(self) -> None:
        """Delete the files that no upload needs."""
        active = {upload.lecture_id: upload for upload in uploads.select("u.state NOT IN ('done', 'failed')")}
        if self._decoding and self._decoding[0] not in active and self._decoding[1] != gevent.getcurrent():
            self._decoding[1].kill(block=False)
        needed = {upload.path(suffix) for upload in active.values() for suffix in FILES[upload.state]}
        for path in set(uploads.folder().iterdir()) - needed:
            _unlink(path)

    def _decode(self, upload: Upload) -> None:
        problem: str | None = "damaged" if upload.path("media").exists() else "gone"
        if problem != "gone":
            with contextlib.suppress(Refusal), gevent.Timeout(DECODING_S, False):
                problem = run_in_subprocess(decode, upload.path("media"), upload.path("pcm").resolve())
        if still := uploads.get_upload(upload.lecture_id):
            if problem:
                uploads.fail(still.lecture_id, problem)
            else:
                _publish(still)
        self.tidy()


def _publish(upload: Upload) -> None:
    if upload.keep_audio:
        audio_store().adopt(upload.lecture_id, upload.path("pcm"))
    with db().atomic():
        change_lecture(db(), upload.lecture_id, keep_text=True, keep_audio=upload.keep_audio)
        uploads.change(upload.lecture_id, state="transcribing", length=upload.bytes_of("pcm") // 2)
    audio_store().finish(upload.lecture_id)


def _unlink(path: Path) -> None:
    """Freeing gigabytes takes long, and falls to whoever closes the file last."""
    descriptor = os.open(path, os.O_RDONLY)
    path.unlink()
    scheduler().soon(partial(off_loop, os.close, descriptor))
