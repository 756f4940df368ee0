"""Translation on demand, and what an open page is told."""

from app.lectures.transcript import replace_lines
from app.lectures.translations import BATCH, MOST_RUNNING, WISH_LASTS_S
from engine.bus import messages as m
from tests.archive.lectures import answer, keep, path, translate_all
from tests.support.harness import READY, line

MANY = [f"Line {number}." for number in range(5 * BATCH)]


def lines(student, lecture, **wish):
    return student.get(path(lecture, "/lines"), query_string=wish).json


def test_a_lecture_is_translated_once_beginning_where_the_reader_is(campus, course, student):
    lecture = keep(campus.db, course, *MANY)
    for _reader in range(3):
        assert lines(student, lecture, lang="de", near=30)["missing"] == len(MANY)
    asked = [text for job in translate_all(campus) for text in job.texts]
    assert asked[: 2 * BATCH] == MANY[30 : 30 + 2 * BATCH] and sorted(asked) == sorted(MANY)
    again = campus.restarted()
    page = lines(again.visitor().join(course), lecture, lang="de")
    assert [each["text"] for each in page["captions"][1::2]] == [f"de: {text}" for text in MANY]
    assert "missing" not in page and again.bus.commands == []


def test_a_lecture_in_two_languages(campus, course, student):
    lecture = keep(campus.db, course, "Hello.", line(1, "Hallo.", lang="de"), line(2, "", mark="lost"))
    for lang, expected in {
        "de": ["de: Hello.", "Hallo.", ""],
        "fr": ["fr: Hello.", "fr: Hallo.", ""],
    }.items():
        lines(student, lecture, lang=lang)
        translate_all(campus)
        whole = student.get(path(lecture, f"/download?format=json&lang={lang}")).json
        assert [each["text"] for each in whole["lines"]] == expected
    refused = student.get(path(lecture, "/download?lang=zh"))  # there is no route from German
    assert refused.status_code == 400 and "cannot be translated into Chinese" in refused.text


def test_an_answer_for_text_that_has_changed_meanwhile_is_dropped(campus, course, student):
    lecture = keep(campus.db, course, "Secret.", "Wrong.", "Right.")
    version = lines(student, lecture, lang="de")["version"]
    replace_lines(campus.db, lecture.id, [line(0, ""), line(1, "Mended.")], "person")
    translate_all(campus)
    news = lines(student, lecture, lang="de", since=version)
    assert [each["text"] for each in news["captions"]] == [
        "",
        "Mended.",
        "de: Mended.",
        "Right.",
        "de: Right.",
    ]
    assert lines(student, lecture, lang="de", since=news["version"])["captions"] == []


def test_a_failure_is_shown_and_the_work_goes_on_afterwards(campus, course, student):
    lecture = keep(campus.db, course, *MANY)
    lines(student, lecture, lang="de")
    campus.bus.emit(m.Failed(campus.bus.commands.pop().job, "broken"))
    assert lines(student, lecture, lang="de")["stuck"] and campus.bus.commands == []
    campus.wait(31)
    campus.wait(1)
    campus.bus.commands.pop()
    campus.bus.emit(m.Unavailable("gone"))
    campus.bus.emit(READY)
    campus.wait(1)
    translate_all(campus)
    assert "missing" not in lines(student, lecture, lang="de")


def test_readers_take_turns_and_an_abandoned_wish_ends(campus, course, student):
    lectures = [keep(campus.db, course, *(f"{name} {text}" for text in MANY)) for name in "ABCDEF"]
    for lecture in lectures:
        lines(student, lecture, lang="de")
    assert len(campus.bus.commands) == MOST_RUNNING
    for number in range(8):
        campus.bus.emit(answer(campus.bus.commands[number]))
    assert {job.texts[0][0] for job in campus.bus.commands} == set("ABCDEF")
    campus.wait(WISH_LASTS_S)
    campus.bus.commands.clear()
    campus.wait(60)
    campus.wait(1)
    assert campus.bus.commands == []


def test_an_empty_answer_is_not_asked_for_again(campus, course, student):
    lecture = keep(campus.db, course, "∑")
    lines(student, lecture, lang="de")
    campus.bus.emit(m.Translated(campus.bus.commands.pop().job, ("",)))
    assert "missing" not in lines(student, lecture, lang="de") and campus.bus.commands == []
