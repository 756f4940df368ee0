"""Changing an uploaded recording's language, which means transcribing it anew."""

from pathlib import Path

import av

from app.core.context import db, now
from app.core.i18n import _
from app.features.recordings import uploads
from app.features.recordings.uploads import Upload
from app.lectures import erasure, transcript
from app.lectures.audio import audio_store
from app.lectures.events import Cut
from app.lectures.records import Lecture, change_lecture
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError


def obstacle(lecture: Lecture, upload: Upload | None) -> str | None:
    """Why its language cannot be changed."""
    if not upload or upload.state == "done":
        if not lecture.keep_audio:
            return _(
                "Its audio is not kept, so it cannot be transcribed in another language. Upload it again."
            )
        if not lecture.keep_text:
            return _("Consent to keep its text was withdrawn, so it cannot be transcribed again.")
    # A request points at a line, and would seem settled while its passage came back under another id.
    sql = "SELECT 1 FROM cut_requests WHERE lecture_id = ? AND state = 'open'"
    if db().execute(sql, [lecture.id]).fetchone():
        return _("Somebody has asked for a cut in it. Decide on that before you change its language.")
    return None


def corrected_lines(lecture_id: int) -> int:
    sql = "SELECT count(DISTINCT id) FROM kept_lines WHERE lecture_id = ? AND machine IS NOT NULL"
    return int(db().execute(sql, [lecture_id]).fetchone()[0])


def change(lecture: Lecture, upload: Upload | None, lang: str) -> None:
    """The old lines go as in a cut that takes no audio, and the new ones get new ids.

    So nothing that quotes them outlives a later cut: no note, no suggestion and no restored backup.
    """
    if not lecture.keep_text:  # its transcription has not begun
        change_lecture(db(), lecture.id, lang=lang)
        return
    length = upload.length if upload else _length(audio_store().path(lecture.id))
    sql = "SELECT ifnull(max(id), -1) FROM kept_lines WHERE lecture_id = ?"
    [(last_line,)] = db().execute(sql, [lecture.id])
    with db().atomic():
        change_lecture(db(), lecture.id, lang=lang, transcribed=False)
        uploads.start_over(lecture.id, length, last_line + 1)
    if last_line >= 0:
        erasure.cut(lecture, Cut(lecture.id, 0, last_line, 0, 0, now()))
        transcript.retire_cut_lines(db(), lecture.id)


def _length(opus: Path) -> int:
    """In samples. Only the file's first and last page are read."""
    try:
        with av.open(opus) as container:
            return (container.duration or 0) * SAMPLE_RATE // av.time_base
    except (OSError, av.FFmpegError):
        raise AudimaxError(_("Its audio cannot be read at the moment. Try again later.")) from None
