"""A lecture's final lines, wherever they are: in the live log, in the archive, or for a while in both."""

import sys
from collections.abc import Collection, Sequence
from typing import Any

from app.core.context import db
from app.core.events import publish
from app.lectures.events import LinesReplaced
from app.lectures.log import live_log
from app.lectures.records import Lecture
from app.lectures.transcript import kept_lines, replace_lines
from engine.caption import Caption


def is_cut(line: Caption) -> bool:
    return bool(line.revision) and not (line.text or line.mark or line.source)


def is_stored(lecture: Lecture) -> bool:
    """Whether any of its text or audio still exists."""
    return lecture.keep_text or lecture.keep_audio or live_log().position(lecture.id) is not None


class Lines:
    """Reads from the archive once the lecture is there: its text may have been improved since."""

    def __init__(self, lecture: Lecture) -> None:
        self.lecture = lecture
        sql = "SELECT 1 FROM kept_lines WHERE lecture_id = ?"
        is_whole = (
            lecture.is_kept and lecture.keep_text and (lecture.transcribed or lecture.origin == "upload")
        )
        self.archived = is_whole and bool(db().execute(sql, [lecture.id]).fetchone())

    def read(
        self, ids: Collection[int] | None = None, languages: Collection[str] | None = None
    ) -> Sequence[Caption]:
        """Each spoken line before its translations: those into `languages`, or all."""
        if self.archived:
            return kept_lines(db(), self.lecture.id, ids, languages=languages, words=False)
        if ids is not None and not ids:
            return []
        first, before = (min(ids), max(ids) + 1) if ids else (0, sys.maxsize)
        if languages is not None and len(languages) <= 1:  # the editor's case: other languages stay unread
            entries = live_log().lines(self.lecture.id, next(iter(languages), None), first, before)
            found = [entry.caption for entry in entries]
        else:
            found = live_log().between(self.lecture.id, first, before)
        return [
            line
            for line in found
            if line.final
            and (ids is None or line.id in ids)
            and (languages is None or not line.source or line.lang in languages)
        ]

    def versions(self, line_id: int) -> dict[str, Caption]:
        """By language, the spoken one first. Empty unless the line is final and has something to show."""
        found = self.read([line_id])
        if not found or found[0].source or not (found[0].text or found[0].mark):
            return {}
        return {line.lang: line for line in found}

    def languages(self) -> list[str]:
        """Those into which any line has been translated."""
        if self.archived:
            sql = "SELECT DISTINCT lang FROM kept_lines WHERE lecture_id = ? AND source NOT NULL"
            return [lang for (lang,) in db().execute(sql, [self.lecture.id])]
        return live_log().languages(self.lecture.id)

    def changed_since(self, cursor: str, lang: str | None) -> tuple[str, set[int] | None]:
        """The next cursor, and the ids of the lines that have changed. None stands for all."""
        place, _colon, seen = cursor.partition(":")
        here = "kept" if self.archived else "log"
        since = int(seen) if place == here and seen.isdecimal() and len(seen) < 18 else None
        if self.archived:
            [(newest,)] = db().execute("SELECT version FROM lectures WHERE id = ?", [self.lecture.id])
        else:
            newest = live_log().last_seq(self.lecture.id)
        if since is None or since > newest:
            return f"{here}:{newest}", None
        if self.archived:
            sql = "SELECT id FROM kept_lines WHERE lecture_id = ? AND version > ?"
            ids = {line_id for (line_id,) in db().execute(sql, [self.lecture.id, since])}
        else:
            ids = {each.caption.id for each in live_log().lines(self.lecture.id, lang, 0, sys.maxsize, since)}
        return f"{here}:{newest}", ids

    def replace(self, *lines: Caption) -> None:
        """A person's text, or with none a cut. The live service passes it on to its log and its readers."""
        if self.lecture.state == "ended":  # also while its text is being copied to the archive
            replace_lines(db(), self.lecture.id, lines, by="person")
        plain = ({name: getattr(line, name) for name in Caption.__struct_fields__} for line in lines)
        if lines:
            publish(LinesReplaced(self.lecture, [Caption(**fields) for fields in plain]))


def changes(lines: Lines, ids: Collection[int] | None = None) -> dict[str, Any]:
    """For pages and notes that the live log no longer serves.

    Every cut, and in every language the lines with these `ids`, or else all that a person corrected.
    """
    lecture_id = lines.lecture.id
    if ids is None and lines.archived:
        sql = "SELECT id FROM kept_lines WHERE lecture_id = ? AND machine IS NOT NULL"
        ids = {line_id for (line_id,) in db().execute(sql, [lecture_id])}
    elif ids is None:
        ids = {line.id for line in lines.read() if line.machine is not None}
    cuts = db().execute("SELECT first_line, last_line FROM cuts WHERE lecture_id = ?", [lecture_id])
    return {
        "lecture": lecture_id,
        "archived": lines.archived,
        "cuts": cuts.fetchall(),
        "captions": [
            {"id": line.id, "lang": line.lang, "source": line.source, "text": line.text}
            for line in lines.read(ids)
        ],
    }
