"""Correcting a line, live and in the archive."""

import pytest

from app.campus.terms import store
from app.lectures.transcript import kept_lines
from engine.bus import messages as m
from engine.glossary import Term
from tests.editing.editor import GERMAN, SAID, Editor, german, send
from tests.support.harness import line

RIGHT = "We call it the Jacobian matrix."
RIGHT_GERMAN = "Wir nennen sie Jacobi-Matrix."


def archived(editor, line_id):
    return {
        each.lang: (each.text, each.machine) for each in kept_lines(editor.campus.db, editor.id, [line_id])
    }


@pytest.fixture(params=["live", "just ended", "archived"])
def editor(request, kept):
    if request.param != "live":
        kept.end(purge=request.param == "archived")
    return kept


def test_a_live_correction_is_translated_anew_and_reaches_readers_and_the_archive(kept, student, assistant):
    reader = student.read(kept.course, lang="de")
    assert kept.correct(1, f" {RIGHT}\x00\n", person=assistant).json["text"] == RIGHT
    kept.answer(RIGHT, RIGHT_GERMAN)

    newest = {caption["lang"]: caption for caption in reader.got("caption")}
    assert [(newest[lang]["text"], newest[lang]["revision"]) for lang in ("en", "de")] == [
        (RIGHT, 1),
        (RIGHT_GERMAN, 1),
    ]
    kept.end()
    assert archived(kept, 1) == {"en": (RIGHT, SAID[1]), "de": (RIGHT_GERMAN, None)}


def test_a_later_correction_is_translated_anew_and_found_by_search(kept, student):
    kept.end()
    reader = student.read(kept.course)
    kept.correct(1, RIGHT)
    assert archived(kept, 1) == {"en": (RIGHT, SAID[1])}
    kept.answer(RIGHT, RIGHT_GERMAN)

    assert archived(kept, 1)["de"] == (RIGHT_GERMAN, None)
    assert reader.last("edited")["captions"][0]["text"] == RIGHT
    assert f"{kept.page}" in student.get("/archive?q=Jacobian").text
    assert f"{kept.page}" not in student.get("/archive?q=Jacobin").text


def test_the_machines_version_outlasts_two_corrections_and_can_be_restored(editor):
    editor.correct(1, "We call it something.")
    assert editor.correct(1, RIGHT).json["machine"] == SAID[1]
    assert editor.correct(1, SAID[1]).json == {"lang": "en", "text": SAID[1], "machine": None}
    editor.end()
    assert archived(editor, 1)["en"] == (SAID[1], None)


def test_the_second_of_two_editors_is_shown_the_first_ones_text(editor, assistant):
    editor.correct(1, RIGHT, person=assistant)
    late = editor.correct(1, "We name it the Jacobin matrix.", seen=SAID[1])
    assert (late.status_code, late.json["current"]) == (409, RIGHT)
    assert editor.row(1)["spoken"]["text"] == RIGHT
    assert editor.correct(1, RIGHT, seen=SAID[1]).status_code == 200, "the same correction is no conflict"


def test_a_persons_translation_is_renewed_when_its_source_is_corrected(editor, student):
    reader = student.read(editor.course, lang="de")
    editor.correct(1, RIGHT_GERMAN, "de")
    assert editor.correct(1, RIGHT).json["renewed"] == [
        {"lang": "de", "text": RIGHT_GERMAN, "machine": GERMAN[1]}
    ]
    assert RIGHT_GERMAN not in str([editor.row(1), student.read(editor.course, lang="de").answer])
    for job in editor.campus.bus.sent(m.Translate):
        editor.campus.bus.emit(m.Translated(job.job, ("Maschine",) * len(job.texts)))
    assert editor.row(1)["translated"] == {"lang": "de", "text": "Maschine", "machine": None}
    if editor.campus.sessions.get(editor.id):
        assert reader.last("caption")["text"] == "Maschine"

    editor.end()
    assert archived(editor, 1)["de"] == ("Maschine", None)
    for rest in ("lines?lang=de", "edits", "download?lang=de", "download?lang=de&format=vtt"):
        shown = student.get(f"{editor.page}/{rest}").text
        assert "Maschine" in shown and "Jacobi-Matrix" not in shown
    found = [editor.page in student.get(f"/archive?q={word}").text for word in ("Maschine", "nennen")]
    assert found == [True, False]


def test_a_translation_that_is_used_again_is_not_replaced_by_the_machines(editor, student):
    student.read(editor.course, lang="de")
    editor.correct(1, RIGHT_GERMAN, "de")
    editor.correct(1, RIGHT)
    assert editor.correct(1, RIGHT_GERMAN, "de", seen="").status_code == 200
    for job in editor.campus.bus.sent(m.Translate):
        editor.campus.bus.emit(m.Translated(job.job, ("Maschine",) * len(job.texts)))
    assert editor.row(1)["translated"]["text"] == RIGHT_GERMAN
    editor.end()
    assert archived(editor, 1)["de"][0] == RIGHT_GERMAN


def test_an_incomplete_form_is_refused_with_its_cause(kept):
    assert "`seen`" in send(kept.lecturer, f"{kept.editor}/lines/1", lang="en", text=RIGHT).json["error"]
    assert "first" in kept.cut(first="one", last=2).json["error"]


def test_the_editor_gets_only_what_has_changed(editor):
    first = editor.poll(lang="de")
    assert [row["translated"]["text"] for row in first["rows"]] == GERMAN
    assert ["de", "German"] in first["languages"]
    quiet = editor.poll(lang="de", cursor=first["cursor"], stamp=first["stamp"])
    assert (quiet["rows"], quiet["flags"]) == ([], None)
    editor.correct(2, "Nothing.", "de")
    assert [row["id"] for row in editor.poll(lang="de", cursor=first["cursor"])["rows"]] == [2]
    assert len(editor.poll(cursor="kept:nonsense")["rows"]) == 3


def test_nothing_of_an_unkept_lecture_reaches_the_main_database(unkept, student, campus):
    unkept.flag(student, 1, "de", suggestion=RIGHT_GERMAN)
    unkept.correct(1, RIGHT)
    student.post(f"/cut-requests/new/{unkept.id}?line=2", message="I said zebrafever")
    assert unkept.poll()["flags"][0]["suggestions"] == [{"text": RIGHT_GERMAN, "count": 1}]
    assert unkept.poll()["requests"][0]["message"] == "I said zebrafever"
    assert b"Jacobi-Matrix" in campus.stored_bytes("live.db*")
    assert not any(word in campus.stored_bytes("audimax.db*") for word in (b"Jacobi", b"zebra"))

    unkept.end()
    assert not any(word in campus.stored_bytes() for word in (b"Jacobi", b"zebra"))
    assert unkept.lecturer.get(unkept.editor).status_code == 404


def test_a_correction_and_suggestions_outlast_a_restart(unkept, student, campus):
    unkept.correct(1, RIGHT)
    unkept.flag(student, 0, suggestion="The gradient points up.")
    answer = unkept.poll(campus.restarted().person("ada"))
    assert answer["rows"][1]["spoken"] == {"lang": "en", "text": RIGHT, "machine": SAID[1]}
    assert answer["flags"][0]["suggestions"][0]["text"] == "The gradient points up."


def test_speech_that_was_not_made_out_can_be_typed_in(kept):
    kept.campus.bus.caption(line(3, "", mark="unclear"))
    kept.correct(3, "Any questions?")
    kept.end()
    assert (kept.row(3)["mark"], archived(kept, 3)["en"]) == (None, ("Any questions?", ""))


@pytest.mark.parametrize(
    ("line_id", "text", "lang", "cause"),
    [
        (1, " \n", "en", "must not be empty"),
        (1, "x" * 2001, "en", "2000 characters"),
        (3, "Open", "en", "not finished"),
        (99, "Missing", "en", "not finished"),
        (1, "Hej", "sv", "no text in Swedish"),
    ],
)
def test_what_cannot_be_saved_is_refused_with_its_cause(kept, line_id, text, lang, cause):
    kept.campus.bus.caption(line(3, "Still spea", final=False), german(3, "Noch", final=False))
    assert cause in kept.correct(line_id, text, lang, seen="").json["error"]
    assert [row["spoken"]["text"] for row in kept.poll()["rows"]] == SAID


def test_a_correction_joins_the_glossary_of_the_running_lecture(kept, campus):
    form = {"text": "Jacobian", "lang": "en", "into": "de", "translation": "Jacobi-Matrix"}
    send(kept.lecturer, f"{kept.editor}/terms", **form)
    term = Term("Jacobian", "en", {"de": "Jacobi-Matrix"})
    assert term in store.course_glossary(campus.db, kept.course.id)
    assert term in campus.bus.sent(m.Configure)[-1].options.glossary


def test_a_substitute_edits_their_own_lecture_only(campus, kept, course):
    kept.end()
    substitute = campus.person("sam")
    campus.db["bookings"].update(campus.book(course, campus.hall()), {"substitute_id": substitute.user.id})
    own = Editor(campus, substitute, course)
    assert own.correct(1, RIGHT).status_code == own.cut(first=2, last=2).status_code == 200
    assert substitute.get(kept.editor).status_code == 403


def test_a_lecture_is_not_reached_through_another_course(campus, kept):
    colleague = campus.person("eve")
    other = campus.course(colleague, "Another")
    assert colleague.get(f"/teach/{other.id}/edit/{kept.id}/lines").status_code == 404
    assert colleague.get(f"/c/{other.id}/lectures/{kept.id}/edits").status_code == 404
