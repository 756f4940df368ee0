"""What a browser learns about the text that it holds."""

import pytest

from app.campus import courses
from app.lectures import erasure
from app.lectures.events import Cut, Part
from tests.archive.lectures import keep
from tests.support.harness import MONDAY_TEN

GONE = {"gone": True, "cuts": []}
STARTED_AT = MONDAY_TEN + 0.1234567


@pytest.fixture
def lecture(campus, course):
    kept = keep(campus.db, course, "One.", "Two.", at=STARTED_AT)
    campus.call(erasure.cut, kept, Cut(kept.id, 1, 1, 2, 4, MONDAY_TEN))
    return kept


def ask(person, lecture_id, started_at=STARTED_AT):
    return person.get(f"/archive/erased?lectures={lecture_id}@{started_at}").json[str(lecture_id)]


def test_a_former_reader_learns_of_cuts_and_of_deletion(campus, course, lecture, student):
    courses.renew_code(campus.db, course.id)
    assert ask(student, lecture.id) == {"gone": False, "cuts": [[1, 1]]}
    campus.call(erasure.erase, [lecture], Part.TEXT)
    assert ask(student, lecture.id) == GONE


def test_the_lectures_of_a_deleted_course_are_gone(course, lecture, student, admin):
    admin.post(f"/staff/courses/{course.id}/delete")
    assert ask(student, lecture.id) == GONE


def test_a_stranger_cannot_tell_a_lecture_from_none(campus, lecture, student):
    stranger = campus.visitor()
    assert ask(stranger, lecture.id, MONDAY_TEN) == ask(stranger, lecture.id + 1) == GONE
    assert not ask(student, lecture.id, MONDAY_TEN)["gone"], "a reader's notes outlast a change of date"


@pytest.mark.parametrize("lectures", ["", "1", "1@soon", f"{10**19}@1", ",".join(["1@1"] * 101)])
def test_a_bad_list_is_refused(student, lectures):
    answer = student.get(f"/archive/erased?lectures={lectures}")
    assert answer.status_code == 400 and "1 to 100 lectures" in answer.text
