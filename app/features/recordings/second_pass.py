"""After a lecture whose text and audio were kept, the audio is heard again with full context."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from app.campus.terms.store import course_glossary
from app.core.context import db
from app.features.recordings.pieces import PIECE, Waiting
from app.features.recordings.revising import revised, revised_to_the_end
from app.lectures import audio_files
from app.lectures.audio import audio_store
from app.lectures.events import LectureEnded
from app.lectures.records import Lecture, get_lecture
from app.lectures.transcript import KeptLine, kept_lines, replace_lines
from app.live.sessions import sessions
from engine.bus import messages as m
from engine.caption import SAMPLE_RATE

CONTEXT_S = 40
"""Lines this near to a piece are its context, and take the words that the live captions missed."""
AFTER_LAST_LINE_S = 2


class _Stretch(NamedTuple):
    """Audio in one language."""

    lang: str
    end: int


def enlist(ended: LectureEnded) -> None:
    lecture = ended.lecture
    sql = "INSERT OR IGNORE INTO second_passes (lecture_id) SELECT id FROM lectures WHERE id = ?"
    if lecture.keep_text and lecture.keep_audio:
        db().execute(sql, [lecture.id])


def is_pending(lecture_id: int) -> bool:
    sql = """SELECT 1 FROM second_passes JOIN lectures ON id = lecture_id
             WHERE id = ? AND keep_text AND keep_audio"""
    return db().execute(sql, [lecture_id]).fetchone() is not None


def waiting() -> Iterator[Waiting]:
    """The newest first, since those are read most."""
    for (lecture_id,) in db().execute("SELECT lecture_id FROM second_passes ORDER BY 1 DESC").fetchall():
        yield lecture_id, functools.partial(_next_piece, lecture_id)


def _next_piece(lecture_id: int) -> "LecturePiece | None":
    lecture, recordings = get_lecture(db(), lecture_id), audio_store()
    if lecture and is_pending(lecture_id) and recordings.has(lecture_id):
        # While the live log lasts, corrections go there, and its lines are copied to the archive again.
        if sessions().get(lecture_id) or not recordings.path(lecture_id).exists():
            return None
        [(heard,)] = db().execute("SELECT heard FROM second_passes WHERE lecture_id = ?", [lecture_id])
        if stretch := _stretch_at(lecture_id, heard):
            return LecturePiece(lecture, heard, stretch)
    db().execute("DELETE FROM second_passes WHERE lecture_id = ?", [lecture_id])
    return None


def _stretch_at(lecture_id: int, offset: int) -> _Stretch | None:
    """None if no line is left. A change of language is taken to lie halfway between two lines."""
    # The mark for an unexpected language does not say where that ended, so it stays as it is.
    sql = """SELECT lang, start, end FROM kept_lines
             WHERE lecture_id = ? AND source IS NULL AND mark IS NOT 'language' ORDER BY id"""
    lines = db().execute(sql, [lecture_id]).fetchall()
    for (lang, _start, end), following in zip(lines, [*lines[1:], None], strict=False):
        if following is None or following[0] != lang:
            end_s = (end + following[1]) / 2 if following else end + AFTER_LAST_LINE_S
            if (stretch := _Stretch(lang, round(end_s * SAMPLE_RATE))).end > offset:
                return stretch
    return None


class LecturePiece:
    def __init__(self, lecture: Lecture, offset: int, stretch: _Stretch) -> None:
        self._lecture_id, self._lang, self._start = lecture.id, stretch.lang, offset
        self._end = min(stretch.end, offset + PIECE)
        self._opus, self._cuts = audio_store().path(lecture.id), audio_store().cuts(lecture.id)
        before = (line.text for line in self._lines() if line.text and line.end * SAMPLE_RATE <= offset)
        glossary = course_glossary(db(), lecture.course_id)
        self.job = m.Transcribe(
            "", stretch.lang, offset, b"", glossary, " ".join(before), self._end < stretch.end
        )

    def read(self) -> bytes:
        """Audio that a full disk did not take is silence."""
        pcm = audio_files.read_opus(self._opus, self._start, self._end)
        return pcm.ljust(2 * (self._end - self._start), b"\0")

    def is_wanted(self) -> bool:
        """After a cut the piece is heard anew, from audio without that passage."""
        return is_pending(self._lecture_id) and audio_store().cuts(self._lecture_id) == self._cuts

    def accept(self, answer: m.Transcribed) -> None:
        lines, sql = self._lines(), "SELECT max(id) FROM kept_lines WHERE lecture_id = ?"
        [last_id] = db().execute(sql, [self._lecture_id]).fetchone()
        ends_lost = lines and (lines[-1].id, lines[-1].mark) == (last_id, "lost")
        changed = (revised_to_the_end if ends_lost else revised)(lines, answer, self._start / SAMPLE_RATE)
        replace_lines(db(), self._lecture_id, changed, by="machine")
        sql = "UPDATE second_passes SET heard = ? WHERE lecture_id = ?"
        db().execute(sql, [answer.until, self._lecture_id])

    def _lines(self) -> list[KeptLine]:
        sql = """SELECT id FROM kept_lines
                 WHERE lecture_id = ? AND source IS NULL AND lang = ? AND end > ? AND start < ?"""
        span = self._start / SAMPLE_RATE - CONTEXT_S, self._end / SAMPLE_RATE + CONTEXT_S
        ids = [line_id for (line_id,) in db().execute(sql, [self._lecture_id, self._lang, *span])]
        return kept_lines(db(), self._lecture_id, ids, languages=())
