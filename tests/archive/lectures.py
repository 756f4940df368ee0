"""Puts lectures into the archive, and answers its translation jobs."""

from app.core.database import insert
from app.lectures.records import get_lecture
from app.lectures.transcript import keep_lines
from engine.bus import messages as m
from tests.support.harness import MONDAY_TEN, line


def keep(db, course, *lines, at=MONDAY_TEN, **columns):
    """Each of `lines` is a caption, or the text of one."""
    columns = {"lang": "en", "keep_text": 1, "keep_audio": 0, "started_at": at, "ended_at": at} | columns
    with db.atomic():
        lecture_id = insert(db, "lectures", course_id=course.id, state="ended", sender="hall", **columns)
    captions = [
        line(number, each, lang=columns["lang"]) if isinstance(each, str) else each
        for number, each in enumerate(lines)
    ]
    keep_lines(db, lecture_id, captions)
    return get_lecture(db, lecture_id)


def path(lecture, rest=""):
    return f"/c/{lecture.course_id}/lectures/{lecture.id}{rest}"


def translation(id, text, lang="de"):
    return line(id, text, lang=lang, source="en")


def answer(job):
    return m.Translated(job.job, tuple(f"{job.target}: {text}" for text in job.texts))


def translate_all(campus):
    """Returns the jobs that it took."""
    jobs = []
    while waiting := campus.bus.sent(m.Translate):
        campus.bus.commands.remove(waiting[0])
        campus.bus.emit(answer(waiting[0]))
        jobs.append(waiting[0])
    return jobs
