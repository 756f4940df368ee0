"""A lecture as a file: whole, in the language that was asked for, or not at all."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

import msgspec
from flask import render_template, send_file
from gevent.lock import Semaphore
from werkzeug.exceptions import ServiceUnavailable
from werkzeug.wrappers import Response

from app.campus.courses import Course
from app.core.context import db, off_loop
from app.core.events import publish
from app.core.i18n import _, format_moment, language_name, local_time, ngettext
from app.lectures import documents
from app.lectures.access import kept_lecture
from app.lectures.documents import Document, Note, Row
from app.lectures.events import ArchiveUsed
from app.lectures.records import Lecture
from app.lectures.transcript import KeptLine, kept_lines
from app.lectures.translations import asked_language, spoken_languages, translations, weak_languages
from engine.errors import AudimaxError
from engine.formats import WRITERS

MIMETYPES = {
    "txt": "text/plain",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "html": "text/html",
    "srt": "application/x-subrip",
    "vtt": "text/vtt",
    "ttml": "application/ttml+xml",
    "ctm": "text/plain",
    "json": "application/json",
}
DOCUMENTS = {"txt": documents.to_txt, "docx": documents.to_docx, "json": documents.to_json}
TIMED = ("srt", "vtt", "ttml", "ctm")
RETRY_AFTER_S, LONGEST_WAIT_S = 2, 20

_turn = Semaphore()


def parse_notes(sent: str) -> list[Note]:
    try:
        return msgspec.json.decode(sent or "[]", type=list[Note])
    except (msgspec.MsgspecError, RecursionError) as error:
        raise AudimaxError(_("Your notes could not be read: %(cause)s.", cause=str(error)[:200])) from None


def download(
    course: Course,
    lecture: Lecture,
    kind: str,
    typed_lang: str | None,
    bilingual: bool = False,
    notes: Iterable[Note] = (),
) -> Response:
    """Answers 503 while lines are missing, and has them translated."""
    if (kind := kind.lower()) not in MIMETYPES:
        raise AudimaxError(_("The format must be one of %(formats)s.", formats=", ".join(MIMETYPES)))
    if bilingual and kind in TIMED:
        raise AudimaxError(_("Subtitles hold one language."))
    with _own_turn():
        lecture = kept_lecture(course, lecture.id)  # it may have been deleted during the wait
        if not lecture.keep_text:
            raise AudimaxError(_("The text of this lecture was not kept."))
        lang = asked_language(lecture, typed_lang)
        check_complete(lecture, lang)
        rows = _rows(lecture, lang, bilingual, notes, words=kind == "json" or kind in TIMED)
        document = _document(course, lecture, lang, rows)
        name = _file_name(course, lecture, document.lang)
        if kind == "html":
            content = render_template("lectures/print.html", document=document).encode()
        elif kind in DOCUMENTS:
            content = off_loop(DOCUMENTS[kind], document)
        else:
            parts = WRITERS[kind]((row.line for row in rows), document.lang, f"lecture-{lecture.id}")
            content = off_loop("".join, parts).encode()
    publish(ArchiveUsed(course.id, "download", kind))
    response = send_file(io.BytesIO(content), MIMETYPES[kind], kind != "html", f"{name}.{kind}")
    response.cache_control.no_store = True
    return response


def check_complete(lecture: Lecture, lang: str | None) -> None:
    if not lecture.transcribed:
        cause = _("This lecture is still being transcribed.")
    elif lang and (missing := translations().want(lecture, lang)):
        cause = ngettext(
            "%(num)s line is left to translate.", "%(num)s lines are left to translate.", missing
        )
        if translations().is_stuck(lecture, lang):
            cause += " " + _("Translation is not available at the moment.")
    else:
        return
    raise ServiceUnavailable(cause, retry_after=RETRY_AFTER_S)


@contextmanager
def _own_turn() -> Iterator[None]:
    """Threads share the interpreter with the captions, so a hall that downloads at once takes turns."""
    if not _turn.acquire(timeout=LONGEST_WAIT_S):
        raise ServiceUnavailable(_("Many are downloading at the moment."), retry_after=LONGEST_WAIT_S)
    try:
        yield
    finally:
        _turn.release()


def _rows(
    lecture: Lecture, lang: str | None, bilingual: bool, notes: Iterable[Note], words: bool
) -> list[Row]:
    own, rows = {note.id: note for note in notes}, []
    lines = kept_lines(db(), lecture.id, languages=[lang] if lang else (), words=words)
    for line_id, (spoken, *translated) in groupby(lines, lambda line: line.id):
        note = own.get(line_id) or Note(line_id)
        if spoken.text or spoken.mark or note.note:  # a note outlives the cut of its line
            original = spoken if bilingual and translated else None
            line = translated[0] if translated else spoken
            rows.append(Row(line, original, _remark(spoken), note.note, note.highlight))
    return rows


def _remark(line: KeptLine) -> str:
    if line.mark == "language":
        return _("[speech in %(language)s]", language=language_name(line.lang))
    return (
        ""
        if not line.mark
        else _("[audio lost]")
        if line.mark == "lost"
        else _("[speech that could not be made out]")
    )


def _document(course: Course, lecture: Lecture, lang: str | None, rows: list[Row]) -> Document:
    details = [lecture.title, format_moment(lecture.started_at)]
    if lang and any(row.line.source for row in rows):
        details.append(_("machine translation into %(language)s", language=language_name(lang)))
        details += [_("its meaning is often wrong")] if lang in weak_languages(lecture) else []
    else:
        details.append(_("automatic transcript"))
    return Document(
        course=course.title,
        title=lecture.title,
        started_at=local_time(lecture.started_at).isoformat(timespec="seconds"),
        subtitle=" · ".join(filter(None, details)),
        lang=lang or spoken_languages(lecture)[0],
        note_label=_("My note:"),
        rows=rows,
    )


def _file_name(course: Course, lecture: Lecture, lang: str) -> str:
    title = re.sub(r"\W+", "-", course.title)[:60].strip("-")
    return f"{title}_{local_time(lecture.started_at):%Y-%m-%d_%H%M}.{lang}"
