"""The one way to erase: a lecture's captions, text, audio or record with `erase`, a passage with `cut`.

What a feature has derived from them, it deletes when it hears `Erased` or `PassageCut`. Both take their
time, with captions in between, so call them outside transactions. What a crash interrupts is on record,
and `finish` does the rest.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import asdict, replace
from sqlite_utils import Database

from app.core.context import db, let_captions_pass, now
from app.core.database import fetch_all, scrub
from app.core.deferred_writes import writes
from app.core.events import publish
from app.lectures import consent, lines, transcript
from app.lectures.audio import AudioStore, audio_store
from app.lectures.consent import Purpose
from app.lectures.events import Cut, Erased, Part, PassageCut
from app.lectures.log import live_log
from app.lectures.records import Lecture, change_lecture, get_lecture
from engine.caption import Caption

WITHDRAWN: dict[Purpose, Part] = {"captions": Part.CONTENT, "text": Part.TEXT, "audio": Part.AUDIO}


def withdraw(user_id: int, course_id: int, purpose: Purpose) -> None:
    """Withdraw a speaker's consent for a course, and erase what it covered."""
    withdrawal = (user_id, course_id, purpose, now())
    writes().write(withdrawal, partial(consent.record_withdrawal, db(), *withdrawal))
    erase(consent.lectures_by(db(), user_id, course_id), WITHDRAWN[purpose], withdrawn=True)


def erase(lectures: Sequence[Lecture], parts: Part, withdrawn: bool = False) -> None:
    """All of them are out of everybody's reach before the slow deleting begins."""
    unkept = {"keep_text": False, "transcribed": True} if Part.TEXT in parts else {}
    unkept |= {"keep_audio": False} if Part.AUDIO in parts else {}
    for lecture in lectures if unkept else ():
        writes().write((lecture.id, *unkept), partial(change_lecture, db(), lecture.id, **unkept))
    for lecture in sorted(lectures, key=lambda each: -each.id):  # a running one first
        # The log of a lecture that has ended serves nothing but its text.
        own = parts | Part.CAPTIONS if Part.TEXT in parts and lecture.state == "ended" else parts
        publish(Erased(replace(lecture, **unkept), own, withdrawn))
        if Part.CAPTIONS in own:
            live_log().purge(lecture.id)
        if Part.AUDIO in parts:
            audio_store().delete(lecture.id)
        let_captions_pass()
    for lecture in lectures if Part.TEXT in parts else ():
        writes().write(object(), partial(transcript.delete_lines, db(), lecture.id))
        if Part.RECORD in parts:
            writes().write(object(), partial(_delete_record, lecture.id))
    if lectures and unkept:
        writes().write("scrub", partial(scrub, db()))


def cut(lecture: Lecture, passage: Cut) -> None:
    """The audio comes first, since that step can be refused."""
    audio_store().silence(lecture.id, passage.start_s, passage.end_s)
    _record(db(), passage)
    publish(PassageCut(lecture, passage))
    ids = range(passage.first_line, passage.last_line + 1)
    for first in ids[:: transcript.LINES_AT_ONCE]:
        let_captions_pass()
        stored = lines.Lines(get_lecture(db(), lecture.id) or lecture)
        stored.replace(*_emptied(stored.read(ids[first - ids.start :][: transcript.LINES_AT_ONCE], ())))
    if live_log().line_count(lecture.id):
        live_log().scrub(lecture.id)
        let_captions_pass()
    scrub(db())


def recorded_cuts(db: Database, lecture_id: int) -> list[Cut]:
    """Oldest first. The record of a cut has no text."""
    return fetch_all(db, Cut, "SELECT * FROM cuts WHERE lecture_id = ? ORDER BY id", [lecture_id])


def finish() -> None:
    """Erase what is on record as erased and is still there, and compress the audio that is left raw."""
    erase(transcript.with_unkept_lines(db()), Part.TEXT)
    sql = """SELECT * FROM cuts c WHERE EXISTS (SELECT 1 FROM kept_lines k
                 WHERE k.lecture_id = c.lecture_id AND k.id = c.last_line AND NOT k.cut)"""
    for passage in fetch_all(db(), Cut, sql):
        if lecture := get_lecture(db(), passage.lecture_id):
            cut(lecture, passage)
    for lecture_id in audio_store().lecture_ids():
        if not ((lecture := get_lecture(db(), lecture_id)) and lecture.keep_audio):
            audio_store().delete(lecture_id)
        elif lecture.state == "ended":
            audio_store().finish(lecture_id)
        let_captions_pass()


def catch_up_offline(db: Database, data: Path, cuts: Sequence[Cut]) -> None:
    """For a restored data folder, which no server uses: make these cuts again, and drop unkept text."""
    for lecture in transcript.with_unkept_lines(db):
        transcript.delete_lines(db, lecture.id)
    for passage in cuts:
        if get_lecture(db, passage.lecture_id):
            AudioStore(data).silence_offline(passage.lecture_id, passage.start_s, passage.end_s)
            _record(db, passage)
            ids = range(passage.first_line, passage.last_line + 1)
            spoken = transcript.kept_lines(db, passage.lecture_id, ids, languages=(), words=False)
            transcript.replace_lines(db, passage.lecture_id, _emptied(spoken), by="person")


def _record(db: Database, passage: Cut) -> None:
    db.table("cuts").insert(asdict(passage), ignore=True)


def _emptied(spoken: Sequence[Caption]) -> list[Caption]:
    uncut = (line for line in spoken if not lines.is_cut(line))
    return [replace(line, text="", machine=None, words=(), mark=None) for line in uncut]


def _delete_record(lecture_id: int) -> None:
    db().execute("DELETE FROM lectures WHERE id = ?", [lecture_id])
