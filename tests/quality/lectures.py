"""An archived lecture with German translations."""

from app.core.database import insert
from app.lectures.transcript import keep_lines, replace_lines
from tests.support.harness import MONDAY_TEN, line

LINES = [
    ("The gradient points up hill.", "Der Verlauf zeigt bergauf."),
    ("We take a small step.", "Wir machen einen kleinen Schritt."),
    ("Zebedee asked a question.", "Zebedee stellte eine Frage."),
    ("=1+1 is <b>two</b>.", "=1+1 ist <b>zwei</b>."),
]


def german(number, text):
    return line(number, text, lang="de", source="en")


def archived(db, course, user_id, lines=LINES):
    about = {"lang": "en", "state": "ended", "keep_text": 1, "keep_audio": 0, "sender": "hall"}
    times = {"started_at": MONDAY_TEN - 5400, "ended_at": MONDAY_TEN}
    lecture_id = insert(db, "lectures", course_id=course.id, user_id=user_id, **about, **times)
    spoken = [line(number, text) for number, (text, _) in enumerate(lines)]
    keep_lines(db, lecture_id, spoken + [german(number, text) for number, (_, text) in enumerate(lines)])
    return lecture_id


def correct(db, lecture_id, *lines):
    assert replace_lines(db, lecture_id, lines, "person")
