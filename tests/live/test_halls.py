"""A hall's own microphone, the timetable, and what the front page says of both."""

import re

import pytest

from app.campus import courses
from engine.bus import messages as m


@pytest.fixture
def hall(campus):
    return campus.hall()


@pytest.fixture
def computer(campus, hall):
    return campus.hall_computer(hall)


def captures(computer):
    return computer.last("order")["capture"]


def shown(browser, path="/"):
    html = browser.get(path).text.partition("<main")[2]
    return " ".join(re.sub(r"<[^>]*>", " ", html).split())


def test_the_timetable_only_arms_the_microphone(campus, ada, course, hall, computer):
    campus.book(course, hall, in_minutes=60)
    ada.post(f"/teach/{course.id}/term")
    phone = ada.console(course)
    assert "only during your own booking" in phone.ask("start", source="hall")["error"]
    campus.wait(61 * 60)
    assert not captures(computer) and phone.last("state")["hall_microphone"]
    assert "error" in computer.audio(0)

    phone.ask("start", source="hall")
    computer.audio(0)
    assert captures(computer) and len(campus.bus.sent(m.Audio)) == 1
    assert phone.got("level") == [0.125]
    phone.ask("pause")
    assert not captures(computer)
    phone.ask("resume")
    campus.wait(88 * 60)
    assert captures(computer)
    campus.wait(60)
    assert not captures(computer)


def test_extending_stops_short_of_the_next_booking(campus, ada, course, hall, computer):
    campus.book(course, hall, minutes=60)
    campus.book(campus.course(campus.person("bob")), hall, in_minutes=80)
    phone = ada.console(course)
    phone.ask("start", source="hall")
    assert phone.ask("extend") == phone.ask("extend") == {}
    assert "goes off at 11:19" in phone.ask("extend")["error"]
    campus.wait(78 * 60)
    assert captures(computer)
    campus.wait(60)
    assert not captures(computer)


def test_a_booking_made_meanwhile_also_stops_it(campus, ada, course, hall, computer):
    campus.book(course, hall)
    ada.console(course).ask("start", source="hall")
    campus.book(campus.course(ada, "Exam"), hall, in_minutes=30)
    campus.wait(29 * 60)
    assert not captures(computer)


def test_a_lecture_that_began_without_a_hall_can_move_to_its_microphone(campus, ada, course, hall, computer):
    laptop = ada.console(course)
    laptop.ask("start")
    campus.book(course, hall)
    assert laptop.ask("claim", source="hall") == {}
    assert captures(computer)


def test_it_cannot_be_switched_on_in_somebody_elses_time(campus, ada, course, hall, computer):
    campus.book(campus.course(campus.person("bob")), hall, minutes=10)
    campus.book(course, hall, in_minutes=10)
    assert "error" in ada.console(course).ask("start", source="hall")
    campus.wait(600)
    assert "error" in campus.person("root", "administrator").console(course).ask("start", source="hall")
    assert not captures(computer)


def test_an_automatic_start_needs_consent_and_happens_once(campus, ada, hall, computer):
    course = campus.course(ada, auto_start=True)
    campus.book(course, hall)
    campus.wait(1)
    assert not captures(computer)
    ada.post(f"/teach/{course.id}/term", keep_text="on")
    campus.wait(1)
    lecture = campus.sessions.running(course.id).lecture
    assert captures(computer) and (lecture.keep_text, lecture.keep_audio) == (True, False)
    ada.console(course).ask("stop")
    campus.wait(1)
    assert not captures(computer)


def test_one_lecture_can_be_taken_out_of_the_term(campus, ada, hall, computer):
    course = campus.course(ada, auto_start=True)
    booking = campus.book(course, hall, in_minutes=1)
    ada.post(f"/teach/{course.id}/term")
    ada.post(f"/teach/bookings/{booking}/enable", off=1)
    campus.wait(60)
    assert not captures(computer)
    ada.post(f"/teach/bookings/{booking}/enable")
    campus.wait(1)
    assert captures(computer)


def test_consent_ends_with_the_term(campus, ada, hall, computer):
    course = campus.course(ada, auto_start=True)
    campus.book(course, hall, in_minutes=10)
    ada.post(f"/teach/{course.id}/term")
    campus.book(course, hall, in_minutes=7 * 24 * 60)
    campus.wait(7 * 24 * 3600)
    assert not captures(computer)


def test_one_lecturers_consent_does_not_cover_another(campus, ada, hall, computer):
    course = campus.course(ada, auto_start=True)
    courses.add_member(campus.db, course.id, campus.person("bob").user.id, "lecturer")
    campus.book(course, hall)
    ada.post(f"/teach/{course.id}/term")
    campus.wait(1)
    assert not captures(computer)


def test_a_substitute_consents_for_themselves(campus, ada, hall, computer):
    course, bob = campus.course(ada, auto_start=True), campus.person("bob")
    booking = campus.book(course, hall, in_minutes=5)
    ada.post(f"/teach/{course.id}/term", keep_text="on")
    ada.post(f"/teach/bookings/{booking}/substitute", email=bob.user.email)
    campus.wait(300)
    assert not captures(computer)
    assert "error" in ada.console(course).ask("start", source="hall")
    assert ada.post(f"/teach/bookings/{booking}/enable").status_code == 403
    assert "As substitute" in shown(bob, "/teach")

    bob.post(f"/teach/bookings/{booking}/enable")
    campus.wait(1)
    assert not captures(computer)  # the automatic start was Ada's choice
    assert bob.console(course).ask("start", source="hall") == {}
    lecture = campus.sessions.running(course.id).lecture
    assert (lecture.user_id, lecture.keep_text) == (bob.user.id, False)
    assert bob.get(f"/teach/{course.id}").status_code == 403


def test_a_lecture_that_ran_out_while_the_server_was_down_does_not_resume(
    campus, ada, course, hall, computer
):
    campus.book(course, hall)
    ada.console(course).ask("start", source="hall")
    assert captures(campus.restarted().hall_computer(hall))
    campus.clock.now += 2 * 3600
    assert not captures(campus.restarted().hall_computer(hall))


def test_a_second_hall_computer_is_refused_or_takes_over(campus, hall, computer):
    assert not campus.hall_computer(hall, "another-one").connected
    assert not campus.hall_computer(hall, "another-one", key="guessed", take_over=True).connected
    second = campus.hall_computer(hall, "another-one", take_over=True)
    assert second.connected and not computer.connected
    campus.db["halls"].update(hall.id, {"key_hash": None})
    campus.wait(1)
    assert "revoked" in second.last("dismissed")["reason"] and not second.connected


def test_the_next_lecturer_can_take_the_hall_once_it_is_theirs(campus, ada, course, hall):
    bob = campus.person("bob")
    later = campus.course(bob, "Topology")
    campus.book(course, hall, minutes=10)
    campus.book(later, hall, in_minutes=10)
    overrunning, waiting = ada.console(course), bob.console(later)
    overrunning.ask("start")
    assert "until yours begins" in waiting.ask("start", take_over=True)["error"]
    campus.wait(11 * 60)
    assert overrunning.last("order")["capture"]
    assert waiting.ask("start")["can_take_over"]
    waiting.ask("start", take_over=True)
    assert waiting.last("order")["capture"] and not overrunning.last("order")["capture"]


def test_moving_is_typed_in_campus_time_and_refuses_a_clash(campus, ada, course, hall):
    booking = campus.book(course, hall)
    campus.book(campus.course(ada, "Topology"), hall, in_minutes=120)
    move = f"/teach/bookings/{booking}/move"
    clash = ada.post(move, hall=hall.slug, start="2027-01-04T11:00", end="2027-01-04T12:30")
    assert "Audimax is booked for Topology from 12:00 to 13:30" in clash.text
    assert "not a date" in ada.post(move, hall=hall.slug, start="soon", end="2027-01-04T12:30").text
    ada.post(move, hall=hall.slug, start="2027-01-04T14:00", end="2027-01-04T15:00")
    assert campus.db["bookings"].get(booking)["starts_at"] == int(campus.clock.now) + 4 * 3600
    assert campus.person("bob").post(f"/teach/bookings/{booking}/cancel").status_code == 403


def test_cancelling_switches_the_microphone_off(campus, ada, course, hall, computer):
    booking = campus.book(course, hall)
    ada.console(course).ask("start", source="hall")
    ada.post(f"/teach/bookings/{booking}/cancel")
    assert not captures(computer)
    assert "Nothing is booked" in shown(campus.visitor())


def test_the_front_page_follows_a_lecture(campus, ada, course, hall, student):
    visitor, console = campus.visitor(), ada.console(course)
    booking = campus.book(course, hall, in_minutes=5)
    campus.book(campus.course(ada, "Topology"), hall, in_minutes=120)
    campus.book(campus.course(ada, "Too late to show"), hall, in_minutes=240)
    assert "Linear Algebra No captions Mon, Jan 4, 10:05–11:35 Topology" in shown(visitor)
    assert "Too late" not in shown(visitor)
    ada.post(f"/teach/bookings/{booking}/enable")
    assert "Linear Algebra With captions" in shown(visitor)
    assert student.read(course).answer["status"]["next"]["starts_at"] == int(campus.clock.now) + 300
    campus.wait(300)
    assert "Waiting for the lecturer" in shown(visitor)
    console.ask("start")
    assert "Linear Algebra Live" in shown(visitor)
    assert student.get("/h/audimax").location == f"/c/{course.id}"
    assert "Course code" in shown(visitor, "/h/audimax")
    campus.wait(10)
    assert "No sound from the hall" in shown(visitor)
    campus.bus.emit(m.Failed(campus.bus.stream, "The engine is full."))
    assert "Not available The engine is full." in shown(visitor)
    console.ask("pause")
    assert "Paused" in shown(visitor)
    console.ask("stop")
    assert "Audimax Topology" in shown(visitor)


def test_notices_reach_the_front_page_and_open_pages(campus, course, hall, student, console):
    reader, now = student.read(course), int(campus.clock.now)
    campus.db["notices"].insert({"text": "Wi-Fi is down.", "starts_at": now, "ends_at": now + 60})
    campus.wait(1)
    assert "Wi-Fi is down." in shown(student) and reader.last("status")["notices"] == ["Wi-Fi is down."]
    campus.wait(60)
    assert "Wi-Fi" not in shown(student)


def test_the_week_lists_captioned_lectures_and_counts_requests_once(campus, ada, course, hall):
    wanted, visitor = campus.course(ada, "Ökonomie"), campus.visitor()
    campus.book(course, hall, in_minutes=24 * 60)
    campus.book(course, hall, in_minutes=8 * 24 * 60)
    campus.book(wanted, hall, in_minutes=48 * 60)
    ada.post(f"/teach/{course.id}/term")
    week = shown(visitor, "/week")
    assert "Tue, Jan 5 Linear Algebra Audimax · 10:00–11:30 Not captioned yet" in week
    found = shown(visitor, "/week?q=ökon")
    assert "Ökonomie" in found and "Linear" not in found
    for _ in range(2):
        visitor.post(f"/c/{wanted.id}/ask")
    assert "requests for captions: 1" in shown(ada, "/teach")


@pytest.mark.parametrize("first_booking", [True, False], ids=["back to back", "long before"])
def test_ending_a_lecture_does_not_start_the_booking_that_it_ran_into(
    campus, ada, hall, computer, first_booking
):
    course = campus.course(ada, auto_start=True)
    if first_booking:
        campus.book(course, hall, in_minutes=5, minutes=15)
    campus.book(course, hall, in_minutes=20)
    ada.post(f"/teach/{course.id}/term", keep_audio="on")
    laptop = ada.console(course)
    laptop.ask("start")
    laptop.ask("pause")
    campus.wait(25 * 60)
    assert laptop.ask("stop") == {}
    campus.wait(1)
    assert not captures(computer) and not campus.sessions.running(course.id)


def test_a_lecturer_who_is_named_as_substitute_starts_with_a_tap(campus, ada, hall, computer):
    course = campus.course(ada, auto_start=True)
    booking = campus.book(course, hall, in_minutes=1)
    ada.post(f"/teach/{course.id}/term")
    ada.post(f"/teach/bookings/{booking}/substitute", email=ada.user.email)
    campus.wait(61)
    assert not captures(computer)


def test_the_microphone_follows_the_bookings_end_whoever_changes_it(campus, ada, course, hall, computer):
    booking, start = campus.book(course, hall), int(campus.clock.now)
    phone = ada.console(course)
    phone.ask("start", source="hall")
    for minutes in (120, 10):
        campus.db["bookings"].update(booking, {"ends_at": start + minutes * 60})
        campus.wait(1)
        assert phone.last("state")["running"]["stops_at"] == start + minutes * 60
    campus.wait(600)
    assert not captures(computer)


def test_a_replaced_substitute_stops_on_a_laptop_even_with_a_later_booking(campus, ada, course, hall):
    eve, today, later = campus.person("eve"), campus.book(course, hall), campus.book(course, hall, 2000)
    for booking in (today, later):
        ada.post(f"/teach/bookings/{booking}/substitute", email=eve.user.email)
    eve.console(course).ask("start")
    ada.post(f"/teach/bookings/{later}/substitute", email=eve.user.email)
    assert campus.sessions.running(course.id)
    ada.post(f"/teach/bookings/{today}/substitute", email="")
    assert not campus.sessions.running(course.id)


@pytest.mark.parametrize("scope", ["booking", "term"])
def test_disabling_ends_a_lecture_that_began_before_its_booking(campus, ada, course, hall, scope):
    ada.console(course).ask("start")
    booking = campus.book(course, hall)
    ada.post(f"/teach/{course.id}/term")
    ada.post(f"/teach/bookings/{booking}/enable" if scope == "booking" else f"/teach/{course.id}/term", off=1)
    assert not campus.sessions.running(course.id)
