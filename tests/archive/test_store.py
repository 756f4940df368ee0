"""Corrections, cuts, deletion and retention."""

import random

from app.core.events import listen
from app.lectures import consent, erasure
from app.lectures.events import Cut, Erased, Part
from app.lectures.records import get_lecture
from app.lectures.search_index import LINE_IDS
from app.lectures.search_words import index_words
from app.lectures.transcript import keep_lines, kept_lines, replace_lines
from engine.bus import messages as m
from engine.caption import Word
from tests.archive.lectures import keep, path, translation
from tests.live.test_keeping import TEXT, hold_lecture
from tests.support.harness import Campus, line

DAY = 24 * 3600


def cut_line(campus, id):
    campus.call(erasure.cut, get_lecture(campus.db, 1), Cut(1, id, id, 0, 0, 0))


def texts(campus, lecture_id=1):
    return [(each.lang, each.text, each.machine) for each in kept_lines(campus.db, lecture_id)]


def test_a_correction_keeps_the_machines_text_and_outranks_the_second_pass(campus, course):
    keep(campus.db, course, "Eigen value.", translation(0, "Eigen Wert."), translation(0, "Faux.", "fr"))
    replace_lines(campus.db, 1, [translation(0, "Valeur propre.", "fr")], "person")
    replace_lines(campus.db, 1, [line(0, "Eigenvalu.")], "person")
    [changed] = replace_lines(campus.db, 1, [line(0, "Eigenvalue.")], "person")
    assert (changed.revision, changed.corrected) == (2, True)
    assert replace_lines(campus.db, 1, [line(0, "I can value.")], "machine") == []
    assert texts(campus) == [("en", "Eigenvalue.", "Eigen value.")]
    assert not replace_lines(campus.db, 1, [line(0, "Eigen value.")], "person")[0].corrected


def test_a_persons_translation_outlasts_the_second_pass(campus, course):
    keep(campus.db, course, "I can value.", translation(0, "Ich kann."), translation(0, "Faux.", "fr"))
    replace_lines(campus.db, 1, [translation(0, "Valeur propre.", "fr")], "person")
    replace_lines(campus.db, 1, [line(0, "Eigenvalue.")], "machine")
    assert texts(campus) == [("en", "Eigenvalue.", None), ("fr", "Valeur propre.", "Faux.")]


def test_new_times_alone_keep_the_translation(campus, course):
    keep(campus.db, course, "Yes.", translation(0, "Ja."))
    replace_lines(campus.db, 1, [line(0, "Yes.", start=0.5)], "machine")
    assert [(each.text, each.start) for each in kept_lines(campus.db, 1)] == [("Yes.", 0.5), ("Ja.", 0.5)]


def test_a_cut_leaves_no_byte_and_the_log_does_not_bring_it_back(campus, ada, course, student):
    hold_lecture(campus, ada, course, "Zacharias failed.", keep_text=True)
    student.read(course, lang="de")
    campus.bus.emit(m.Translated(campus.bus.sent(m.Translate)[0].job, ("Zacharias fiel durch.",)))
    replace_lines(campus.db, 1, [line(0, "Zacharias flunked.")], "person")
    cut_line(campus, 0)
    assert b"acharias" not in campus.stored_bytes("audimax.db*")
    campus.wait(15 * 60)
    for by in ("machine", "person"):
        assert replace_lines(campus.db, 1, [line(0, "Zacharias"), translation(0, "Zacharias")], by) == []
    assert b"acharias" not in campus.stored_bytes()
    assert [(each.text, each.cut, each.words) for each in kept_lines(campus.db, 1)] == [("", True, ())]


def test_the_index_follows_any_sequence_of_changes_and_cuts_leave_nothing(campus, course):
    chance, db, cut = random.Random(1), campus.db, set()

    def said(id):
        text = f"secret{id:04}x " + " ".join(f"w{chance.randrange(400)}" for _ in range(chance.randrange(30)))
        return line(id, text, words=(Word(text, 0, 1, 1),))

    keep(db, course, *map(said, range(300)))
    for id in chance.choices(range(300), k=500):
        match chance.randrange(4):
            case 0:
                replace_lines(db, 1, [said(id)], chance.choice(["person", "machine"]))
            case 1:
                cut_line(campus, id)
                cut.add(id)
            case _:
                spoken = kept_lines(db, 1, [id], languages=())
                keep_lines(db, 1, [*spoken, translation(id, said(id).text, chance.choice(["de", "fr"]))])
    expected = {(word, each.id) for each in kept_lines(db, 1) for word in index_words(each.text)}
    rows = db.execute("SELECT word, lines FROM search_words")
    assert {(word, id) for word, ids in rows for id in LINE_IDS.decode(ids)} == expected
    campus.wait(3600)
    stored = campus.stored_bytes()
    assert {id for id in range(300) if f"secret{id:04}x".encode() not in stored} == cut


def test_deleting_a_lecture_takes_everything_along(campus, ada, course, student):
    hold_lecture(campus, ada, course, keep_text=True, keep_audio=True)
    hold_lecture(campus, ada, course, "Another day.", keep_text=True)
    told = []
    campus.call(listen, Erased, lambda event: told.append(event.lecture.id))
    assert ada.post(f"/c/{course.id}/lectures/1/delete").status_code == 303
    assert told == [1] and b"spectral" not in campus.stored_bytes()
    assert list(campus.data.glob("audio/*")) == []
    campus.wait(15 * 60)
    assert student.get(f"/c/{course.id}/lectures/1").status_code == 404
    assert (texts(campus, 1), texts(campus, 2)) == ([], [("en", "Another day.", None)])


def test_a_deleted_course_leaves_no_word_in_the_index(campus, course):
    keep(campus.db, course, TEXT)
    campus.db.execute("DELETE FROM courses")
    assert campus.db["search_words"].count == 0


def test_deleting_does_not_switch_the_halls_microphone_on_again(campus, ada):
    course, hall = campus.course(ada, auto_start=True), campus.hall()
    booking_id, choices = campus.book(course, hall), consent.Choices(keep_text=True)
    consent.give(campus.db, ada.user.id, course.id, choices, campus.clock.now, booking_id=booking_id)
    campus.hall_computer(hall)
    campus.wait(1)
    with campus.app.app_context():
        erasure.erase([campus.sessions.running(course.id).lecture], Part.EVERYTHING)
    campus.wait(1)
    assert campus.sessions.running(course.id) is None


def test_audio_expires_before_text(tmp_path):
    campus = Campus(tmp_path, text_days=20, audio_days=10)
    course = campus.course(ada := campus.person("ada"))
    hold_lecture(campus, ada, course, keep_text=True, keep_audio=True)
    hold_lecture(campus, ada, course, keep_audio=True)
    page = " ".join(ada.get(f"/c/{course.id}/lectures/1").text.split())
    assert "text is kept until Jan 24, 2027. The audio is kept until Jan 14, 2027." in page
    assert "after 20 days, and kept audio after 10 days" in ada.get(f"/teach/{course.id}").text

    def after(seconds):
        for step in (seconds, 1, 1):
            campus.wait(step)
        opened = [ada.get(f"/c/{course.id}/lectures/{id}").status_code for id in (1, 2)]
        return opened, len(list(campus.data.glob("audio/*"))), b"spectral" in campus.stored_bytes()

    assert after(10 * DAY - 100) == ([200, 200], 2, True)
    assert after(200) == ([200, 404], 0, True)
    assert after(10 * DAY) == ([404, 404], 0, False)


def test_a_title_stays_text(campus, ada, course, student):
    lecture = keep(campus.db, course, TEXT)
    ada.post(path(lecture, "/title"), title=" <b>Rings</b>\n")
    assert "<bdi>&lt;b&gt;Rings&lt;/b&gt;</bdi>" in student.get(f"/c/{course.id}/lectures").text
