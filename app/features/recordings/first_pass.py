"""Transcribing an upload: each piece adds its lines to the archive."""

import functools
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from app.campus.courses import get_course
from app.campus.terms.store import course_glossary
from app.core.context import db, service
from app.features.recordings import uploads
from app.features.recordings.intake import Intake
from app.features.recordings.pieces import PIECE, Waiting
from app.features.recordings.uploads import Upload
from app.lectures import audio_files, transcript
from app.lectures.audio import audio_store
from app.lectures.erasure import recorded_cuts
from app.lectures.records import change_lecture
from engine.bus import messages as m
from engine.caption import SAMPLE_RATE, Word

CONTEXT_LINES = 8


def waiting() -> Iterator[Waiting]:
    """In turns, so that a short recording does not wait for all of a long one."""
    for upload in sorted(uploads.select("u.state = 'transcribing'"), key=lambda upload: upload.changed_at):
        yield upload.lecture_id, functools.partial(_next_piece, upload.lecture_id)


def _next_piece(lecture_id: int) -> "UploadPiece | None":
    """From the decoded file or, once that is deleted, from the kept audio."""
    if not (upload := uploads.get_upload(lecture_id)) or upload.state != "transcribing":
        return None
    if not upload.heard:  # a crash may have interrupted the change of its language
        transcript.retire_cut_lines(db(), lecture_id)
    if upload.bytes_of("pcm") // 2 == upload.length:
        return UploadPiece(upload, upload.path("pcm"))
    if audio_store().path(lecture_id).exists():
        return UploadPiece(upload, audio_store().path(lecture_id))
    if not audio_store().has(lecture_id):  # as after restoring a backup
        uploads.fail(lecture_id, "gone")
    return None


class UploadPiece:
    def __init__(self, upload: Upload, audio: Path) -> None:
        self._upload, self._audio, self._cuts = upload, audio, recorded_cuts(db(), upload.lecture_id)
        recent = range(upload.next_line - CONTEXT_LINES, upload.next_line)
        lines = transcript.kept_lines(db(), upload.lecture_id, recent, languages=())
        self.job = m.Transcribe(
            "",
            upload.lang,
            upload.heard,
            b"",
            course_glossary(db(), upload.course_id),
            context=" ".join(line.text for line in lines if line.text and line.lang == upload.lang),
            more=upload.heard + PIECE < upload.length,
            open_line=msgspec.json.decode(upload.open_line, type=tuple[Word, ...]),
            expected=course.expected if (course := get_course(db(), upload.course_id)) else (),
        )

    def read(self) -> bytes:
        """What was cut is silent, also where the audio is not kept."""
        start, end = self.job.offset, min(self.job.offset + PIECE, self._upload.length)
        if self._audio.suffix == ".opus":
            pcm = audio_files.read_opus(self._audio, start, end).ljust(2 * (end - start), b"\0")
        else:
            with self._audio.open("rb") as file:
                file.seek(2 * start)
                pcm = file.read(2 * (end - start))
        spans = ((int(cut.start_s * SAMPLE_RATE), int(cut.end_s * SAMPLE_RATE)) for cut in self._cuts)
        return audio_files.masked(pcm, start, spans)

    def is_wanted(self) -> bool:
        """Not after a change of language, or a cut."""
        then, upload = self._upload, uploads.get_upload(self._upload.lecture_id)
        is_same = upload is not None and (upload.lang, upload.heard) == (then.lang, then.heard)
        return is_same and recorded_cuts(db(), then.lecture_id) == self._cuts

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
        service(Intake).tidy()
