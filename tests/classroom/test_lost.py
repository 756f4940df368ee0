from app.campus import courses
from app.features.classroom.lost import Passage, passages
from app.lectures.erasure import withdraw
from engine.bus import messages as m
from tests.classroom.asking import post
from tests.support.harness import line

HARD = "Hence the cokernel is torsion."


def lose_one(campus, console, student):
    campus.bus.caption(line(0, "Good morning."), line(1, HARD, start=50, end=55))
    campus.wait(60)
    console.audio(16_000 * 59)
    post(student, "/c/1/lost")
    console.ask("stop")
    campus.bus.emit(m.Closed(campus.bus.stream))


def test_taps_close_together_make_one_passage():
    assert passages([10, 12, 70, 71, 500]) == [Passage(0, 70, 3), Passage(41, 71, 1), Passage(470, 500, 1)]


def test_a_reader_counts_once_in_two_minutes(campus, course, console, student):
    assert post(student, "/c/1/lost") == {"again_in": 120}
    campus.wait(100)
    assert post(student, "/c/1/lost") == {"again_in": 20}
    post(campus.visitor().join(course), "/c/1/lost")
    campus.wait(1)
    assert console.last("lost") == {"count": 2}
    campus.wait(20)
    assert console.last("lost") == {"count": 1}
    campus.wait(100)
    assert console.last("lost") == {"count": 0}
    post(student, "/c/1/lost")
    assert [set(row) for row in campus.db["lost_taps"].rows] == [{"lecture_id", "at"}] * 3


def test_a_tap_needs_a_lecture(student):
    assert post(student, "/c/1/lost") == {"error": "No lecture is running."}


def test_staff_and_assistants_get_no_count(campus, ada, course, console, student):
    others = [campus.person("admin", "administrator"), campus.person("bob")]
    courses.add_member(campus.db, course.id, others[1].user.id, "assistant")
    consoles = [person.console(course, f"console-{person.user.id}") for person in others]
    post(student, "/c/1/lost")
    campus.wait(1)
    assert console.got("lost") and [each.got("lost") for each in consoles] == [[], []]
    assert "lost-count" in ada.get("/teach/1/console").text
    for person in others:
        assert "lost-count" not in person.get("/teach/1/console").text
        assert person.get("/teach/1/lost").status_code == 403


def test_a_kept_lecture_shows_the_passage_until_the_taps_expire(campus, ada, course, student):
    console = ada.console(course)
    console.ask("start", keep_text=True)
    lose_one(campus, console, student)
    campus.wait(3600)
    page = ada.get("/teach/1/lost/1").text
    assert HARD in page and "Good morning" not in page and "/c/1/lectures/1#l1" in page
    assert campus.course(ada) and ada.get("/teach/2/lost/1").status_code == 404
    campus.wait(181 * 24 * 3600)
    assert campus.db["lost_taps"].count == 0


def test_of_a_lecture_that_is_not_kept_only_the_time_stays(campus, ada, course, console, student):
    lose_one(campus, console, student)
    assert HARD in ada.get("/teach/1/lost").text
    campus.wait(3600)
    page = ada.get("/teach/1/lost").text
    assert "only the time is known" in page and "1 student" in page
    assert b"cokernel" not in campus.stored_bytes()
    with campus.app.app_context():
        campus.call(withdraw, ada.user.id, course.id, "captions")
    assert "Nobody has tapped" in ada.get("/teach/1/lost").text
