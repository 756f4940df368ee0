"""Readers flag lines and suggest better ones."""

from app.features.study.flagged_lines import flagged_lines
from app.lectures.erasure import withdraw
from tests.editing.editor import GERMAN, send
from tests.support.harness import MONDAY_TEN, line

BETTER = "Wir nennen sie Jacobi-Matrix."


def readers(editor, count):
    return [editor.campus.visitor().join(editor.course) for _ in range(count)]


def test_flags_are_grouped_by_line_and_count_each_reader_once(kept):
    first, second, third = readers(kept, 3)
    for reader in (first, first, second):
        kept.flag(reader, 1, "de")
        kept.flag(reader, 1, "de", suggestion=f"{BETTER}  ")
    kept.flag(third, 1, "de", suggestion="Anders.")
    kept.flag(third, 1)

    spoken, translated = kept.poll()["flags"]
    assert (spoken["lang"], spoken["count"], translated["count"]) == ("en", 1, 3)
    assert translated["suggestions"] == [{"text": BETTER, "count": 2}, {"text": "Anders.", "count": 1}]
    assert "1 flagged line" in kept.lecturer.get(f"/teach/{kept.course.id}/console").text


def test_accepting_or_dismissing_settles_a_flag_and_a_new_one_opens_it_again(kept, student, campus):
    kept.end()
    kept.flag(student, 1, "de", suggestion=BETTER)
    kept.flag(student, 0)
    stamp = kept.poll()["stamp"]
    kept.correct(1, BETTER, "de", seen=GERMAN[1])
    send(kept.lecturer, f"{kept.editor}/lines/0/dismiss", lang="en")
    assert kept.poll(stamp=stamp)["flags"] == []
    found = flagged_lines(campus.db, MONDAY_TEN, MONDAY_TEN + 1)
    assert [(each.line_id, each.state) for each in found] == [(0, "dismissed"), (1, "corrected")]
    assert (found[1].text, found[1].source, found[1].course_title) == (BETTER, "en", "Linear Algebra")

    kept.flag(student, 1, "de")
    assert [(each["line_id"], each["count"]) for each in kept.poll()["flags"]] == [(1, 1)]


def test_of_an_unkept_lecture_staff_get_counts_alone(unkept, student, campus):
    unkept.flag(student, 1, "de", suggestion=BETTER)
    [found] = flagged_lines(campus.db, 0, 2e9)
    assert (found.flags, found.text, found.suggestions) == (1, None, [])


def test_suggestions_go_when_consent_is_withdrawn(kept, student, campus, ada):
    kept.flag(student, 1, "de", suggestion=BETTER)
    kept.end()
    assert flagged_lines(campus.db, 0, 2e9)[0].suggestions == [BETTER]
    with campus.app.app_context():
        campus.call(withdraw, ada.user.id, kept.course.id, "text")
    assert b"Jacobi-Matrix" not in campus.stored_bytes()


def test_bad_flags_are_refused_with_their_cause(kept, student):
    kept.campus.bus.caption(line(3, "Still spea", final=False))
    assert "not finished" in kept.flag(student, 3).json["error"]
    assert "not finished" in kept.flag(student, 1, "fr").json["error"]
    assert "says already" in kept.flag(student, 1, "de", suggestion=GERMAN[1]).json["error"]
    assert "2000 characters" in kept.flag(student, 1, suggestion="x" * 2001).json["error"]
    assert kept.poll()["flags"] == []


def test_one_reader_is_limited_and_the_hall_behind_the_same_address_is_not(kept):
    eager, other = readers(kept, 2)
    answers = [kept.flag(eager, 0, suggestion=f"Version {number}").status_code for number in range(21)]
    assert answers == [200] * 20 + [429]
    assert kept.flag(other, 0).status_code == 200
    assert "too many suggestions" in kept.flag(other, 0, suggestion="One more").json["error"]
