"""Codes, and what they guard."""

from types import SimpleNamespace

import pytest

from app.campus import codes
from engine.bus import messages as m
from tests.support.harness import Socket, line


def may_read(browser, course):
    by_page, by_socket = browser.get(f"/c/{course.id}").status_code == 200, browser.read(course).connected
    assert by_page == by_socket
    return by_page


def save(ada, course, access):
    assert ada.post(f"/teach/{course.id}", title=course.title, lang="en", access=access).status_code == 303


@pytest.fixture
def waits(monkeypatch):
    """What the server would have waited before it answered."""
    waited = []
    monkeypatch.setattr(codes, "gevent", SimpleNamespace(sleep=waited.append))
    return waited


def test_only_the_code_opens_a_course_and_what_it_kept(campus, ada, course, student):
    console = ada.console(course)
    console.ask("start", keep_text=True)
    campus.bus.caption(line(0, "A secret proof."))
    console.ask("stop")
    campus.bus.emit(m.Closed(campus.bus.stream))
    stranger = campus.visitor().join(campus.course(ada, "Another course"))
    assert may_read(student, course) and not may_read(stranger, course)
    for path in ("projector", "overlay", "lectures", "lectures/1"):
        assert student.get(f"/c/{course.id}/{path}").status_code == 200
        assert stranger.get(f"/c/{course.id}/{path}").status_code == 403
    assert stranger.get(f"/c/{course.id}/lectures/1/audio.opus").status_code == 403
    assert stranger.get(f"/c/{course.id + 1}/lectures/1").status_code == 404
    assert course.code[:4] not in stranger.get("/").text


@pytest.mark.parametrize("spell", [str.lower, lambda code: f" {code[:4]} – {code[4:]} "])
def test_a_code_is_taken_as_people_type_it(campus, course, spell):
    visitor = campus.visitor()
    assert visitor.get("/join", query_string={"code": spell(course.code)}).location == f"/c/{course.id}"
    assert course.title in visitor.get("/").text


def test_a_remembered_code_cannot_be_forged(campus, course):
    visitor = campus.visitor()
    visitor.http.set_cookie("courses", course.code)
    assert not may_read(visitor, course)


def test_a_hall_can_join_and_mistype_without_waiting(campus, course, waits):
    assert {campus.visitor().get(f"/j/{course.code}").status_code for _ in range(100)} == {302}
    guesser = campus.visitor()
    assert {guesser.get(f"/j/{number:08}").status_code for number in range(1000)} == {404}
    assert {guesser.get(path).status_code for path in ("/j/00000000", "/j/TOO-SHORT-OR-LONG") * 5} == {404}
    assert waits == []


def test_a_flood_of_wrong_codes_is_slowed_and_the_others_still_join(campus, course, waits, monkeypatch):
    monkeypatch.setattr(codes, "FREE_GUESSES", 3)
    guesser, began = campus.visitor(), campus.clock.now
    for number in range(200):
        assert guesser.get(f"/j/{number:08}").status_code == 404
        campus.clock.now += waits.pop() if waits else 0
        if number % 20 == 19:
            campus.visitor().join(course)
            assert 0 < waits.pop() < 1  # as long as a wrong code takes
    assert campus.clock.now - began == pytest.approx(196 * codes.GUESS_S, abs=0.2)


def test_a_flood_over_many_connections_cannot_shut_a_running_lecture(campus, ada, course, waits, monkeypatch):
    monkeypatch.setattr(codes, "FREE_GUESSES", 3)
    guesser, joined = campus.visitor(), campus.visitor().join(course)
    answers = [guesser.get(f"/j/{number:08}").status_code for number in range(100)]  # all in one instant
    assert answers == [404] * 70 + [429] * 30
    assert guesser.get(f"/join?code={course.code}").status_code == 429
    assert joined.get(f"/j/{course.code}").status_code == 302
    assert guesser.get(f"/j/{course.code}", environ_base={"REMOTE_ADDR": "127.0.0.2"}).status_code == 302
    ada.console(course).ask("start")
    campus.visitor().join(course)


def test_renewing_the_code_shuts_out_open_pages(ada, course, student):
    reader = student.read(course)
    ada.post(f"/teach/{course.id}/code")
    assert not reader.connected and not may_read(student, course)
    assert student.get(f"/j/{course.code}").status_code == 404


def test_a_public_course_needs_no_code_until_it_is_closed(campus, ada, course):
    save(ada, course, "public")
    reader = campus.visitor().read(course)
    assert reader.connected
    save(ada, course, "code")
    assert not reader.connected


def test_a_restricted_course_needs_the_code_and_the_campus_sign_in(campus, ada, course, student):
    save(ada, course, "campus")
    assert student.get(f"/c/{course.id}").location == f"/sign-in?next=/c/{course.id}"
    assert not may_read(student, course)
    without_code = campus.visitor()
    for each in (student, without_code):
        with each.http.session_transaction() as session:
            session["campus"] = True
    assert may_read(student, course) and not may_read(without_code, course)


def test_a_course_can_be_forgotten(course, student):
    student.post(f"/c/{course.id}/forget")
    assert not may_read(student, course)


def test_only_the_courses_own_people_get_a_console(campus, ada, course, student):
    others = [student, campus.person("bob"), campus.person("ana", "analyst")]
    assert not any(other.console(course).connected for other in others)
    forged = {"course": course.id, "csrf": student.token(), "name": "first-console"}
    assert not Socket(campus, "/console", forged, ada.http).connected
    assert ada.console(course).connected and campus.person("root", "administrator").console(course).connected


def test_an_assistant_pauses_but_neither_starts_nor_sends(campus, ada, course):
    bob = campus.person("bob")
    ada.post(f"/teach/{course.id}/assistants", email="BOB@example.edu")
    assisting = bob.console(course)
    assert "who speaks" in assisting.ask("start")["error"]
    console = ada.console(course)
    console.ask("start")
    assert "who speaks" in assisting.ask("claim", take_over=True)["error"]
    assert "error" in assisting.ask("audio", run=console.last("order")["run"], offset=0, pcm=bytes(2))
    assisting.ask("pause")
    assert console.last("order")["capture"] is False
    assert bob.get(f"/teach/{course.id}").status_code == 403
    ada.post(f"/teach/{course.id}/assistants/{bob.user.id}/remove")
    campus.wait(1)
    assert not assisting.connected
