"""Changing and deleting what is in the archive. Line ids never change."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace
from sqlite_utils import Database

from app import context
from app.archive import signals
from app.database import scrub
from app.live.kept import SPOKEN, KeptLine, Versions, as_kept, change_lines, track
from app.live.lectures import Lecture
from app.live.service import live
from engine.caption import Caption

# A booking without a lecture counts as still to be held, and the hall's microphone might start anew.
_STAND_IN = """
    INSERT INTO lectures
        (course_id, booking_id, lang, state, keep_text, keep_audio, started_at, ended_at, sender)
    SELECT l.course_id, b.id, l.lang, 'ended', 0, 0, l.started_at, l.ended_at, ''
    FROM lectures l JOIN bookings b ON b.id = l.booking_id WHERE l.id = ? AND b.ends_at > ?"""


def replace_lines(
    db: Database, lecture_id: int, lines: Iterable[Caption], by: Literal["person", "machine"]
) -> list[KeptLine]:
    """Replace lines, or add them where their id is new. Returns the rows that changed.

    A spoken line with new text loses its machine translations, which are made anew when somebody reads
    them. A person's text keeps the machine's beside it, and the machine never replaces it. A person's
    empty spoken line is a cut, which nothing undoes; their empty translation drops that translation.
    Call it outside a transaction.
    """

    def rule(versions: Versions, given: list[Caption]) -> None:
        for line in sorted(given, key=track):
            _replace(versions, line, by == "person")

    changed = change_lines(db, lecture_id, lines, rule)
    if any(line.cut for line in changed):
        scrub(db)
    return changed


def delete_lecture(lecture: Lecture) -> None:
    """With its text, audio, live log and every row that refers to it. A running lecture is ended."""
    db = context.db()
    if session := live().session(lecture.id):
        live().change(session, keep_text=False, keep_audio=False)
        live().purge(session)
    with db.atomic():
        db.execute(_STAND_IN, [lecture.id, context.now()])
        db.execute("DELETE FROM lectures WHERE id = ?", [lecture.id])
    live().recordings.delete(lecture.id)
    signals.lecture_deleted.send(live(), lecture=lecture)
    scrub(db)


def _replace(versions: Versions, line: Caption, by_person: bool) -> None:
    spoken, old = versions.get(SPOKEN), versions.get(track(line))
    if (spoken and spoken.cut) or (old and old.corrected and not by_person):
        return
    revision = max(line.revision, old.revision + 1 if old else int(by_person))
    if line.source and not (line.text and spoken and spoken.text):
        versions.pop(line.lang, None)
        return
    if by_person and not line.text:
        versions.clear()
        versions[SPOKEN] = as_kept(line, revision=revision, words=(), mark=None, machine=None, cut=True)
        return
    new = as_kept(line, revision=revision, machine=None, mark=None if line.text else line.mark)
    if by_person:
        machine = "" if old is None else old.machine if old.corrected else old.text
        new = replace(
            new,
            machine=None if machine == line.text else machine,
            words=old.words if old else (),
        )
    if old and replace(new, revision=old.revision) == old:
        return
    versions[track(line)] = new
    if not line.source:
        for lang in versions.keys() - {SPOKEN}:
            if old and old.text != new.text and not versions[lang].corrected:
                del versions[lang]
            else:
                versions[lang] = replace(versions[lang], start=new.start, end=new.end)
