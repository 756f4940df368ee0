"""Transcribing an upload: each piece adds its lines to the archive."""

import functools
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from app.campus.terms.store import course_glossary
from app.core.context import db, service
from app.features.recordings import uploads
from app.features.recordings.pieces import PIECE, Waiting
from app.features.recordings.uploads import Upload
from app.lectures import transcript
from app.lectures.records import change_lecture
from engine.bus import messages as m
from engine.caption import Word

CONTEXT_LINES = 8


def waiting() -> Iterator[Waiting]:
    """In turns, so that a short recording does not wait for all of a long one."""
    for upload in sorted(uploads.select("u.state = 'transcribing'"), key=lambda upload: upload.changed_at):
        yield upload.lecture_id, functools.partial(_next_piece, upload)


def _next_piece(upload: Upload) -> "UploadPiece | None":
    if upload.bytes_of("pcm") // 2 == upload.length:
        return UploadPiece(upload)
    uploads.fail(upload.lecture_id, "gone")  # as after restoring a backup
    return None


class UploadPiece:
    def __init__(self, upload: Upload) -> None:
        self._upload, self._raw = upload, upload.path("pcm")
        recent = range(upload.next_line - CONTEXT_LINES, upload.next_line)
        lines = transcript.kept_lines(db(), upload.lecture_id, recent, languages=())
        self.job = m.Transcribe(
            "",
            upload.lang,
            upload.heard,
            b"",
            course_glossary(db(), upload.course_id),
            context=" ".join(line.text for line in lines if line.text),
            more=upload.heard + PIECE < upload.length,
            open_line=msgspec.json.decode(upload.open_line, type=tuple[Word, ...]),
        )

    def read(self) -> bytes:
        with self._raw.open("rb") as file:
            file.seek(2 * self.job.offset)
            return file.read(2 * PIECE)

    def is_wanted(self) -> bool:
        return uploads.get_upload(self._upload.lecture_id) is not None

    def accept(self, answer: m.Transcribed) -> None:
        lecture_id, first = self._upload.lecture_id, self._upload.next_line
        if not (self.job.more or first or answer.lines):
            uploads.fail(lecture_id, "no_speech")
            return
        with db().atomic():
            transcript.keep_lines(
                db(), lecture_id, [replace(line, id=first + line.id) for line in answer.lines]
            )
            uploads.change(
                lecture_id,
                state="transcribing" if self.job.more else "done",
                heard=answer.until,
                next_line=first + len(answer.lines),
                open_line=msgspec.json.encode(answer.open_line).decode(),
            )
            change_lecture(db(), lecture_id, transcribed=not self.job.more)
        service(uploads.Intake).tidy()
