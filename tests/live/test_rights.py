"""Whoever loses a right is cut off at once, however it was taken away."""

import pytest

from app.campus import courses
from app.campus.accounts import users
from app.core.scheduler import Scheduler
from app.operations import checks
from engine.bus import messages as m
from tests.support.harness import line

SECRET = "Nobody else may hear of xylophones."


@pytest.fixture
def hall(campus):
    return campus.hall()


@pytest.fixture
def computer(campus, hall):
    return campus.hall_computer(hall)


@pytest.fixture
def bob(campus):
    return campus.person("bob")


def captures(sender):
    return sender.last("order")["capture"]


def start_automatically(person, course):
    person.post(f"/teach/{course.id}", title=course.title, lang="en", access="code", auto_start="on")


@pytest.mark.parametrize("withdrawing", ["ada", "bob"])
def test_either_of_two_lecturers_can_withdraw_from_an_automatic_lecture(
    campus, ada, bob, course, student, hall, computer, withdrawing
):
    courses.add_member(campus.db, course.id, bob.user.id, "lecturer")
    campus.book(course, hall)
    for lecturer in (ada, bob):
        assert not captures(computer)
        lecturer.post(f"/teach/{course.id}/term")
        start_automatically(lecturer, course)
    assert captures(computer)
    campus.bus.caption(line(0, SECRET))
    reader = student.read(course)

    {"ada": ada, "bob": bob}[withdrawing].post(f"/teach/consent/{course.id}/captions/withdraw")
    assert not captures(computer) and reader.last("erased") == {"lecture": 1}
    assert student.read(course).answer["captions"] == [] and b"xylophones" not in campus.stored_bytes()
    campus.wait(60)
    assert not captures(computer)


def test_only_the_speaker_can_make_the_start_automatic(campus, ada, admin, course, hall, computer):
    booking = campus.book(course, hall)
    ada.post(f"/teach/bookings/{booking}/enable")
    assert "auto_start" not in admin.get(f"/teach/{course.id}").text
    start_automatically(admin, course)
    campus.wait(60)
    assert not captures(computer) and campus.db["consents"].count == 1
    start_automatically(ada, course)
    assert captures(computer)
    admin.post(f"/teach/{course.id}", title="Renamed", lang="en", access="code")
    assert 'name="auto_start" checked' in ada.get(f"/teach/{course.id}").text


WAYS_TO_LOSE_THE_FLOOR = {
    "disabled": ("admin", "/staff/people/1", {"email": "ada@example.edu", "name": "Ada", "role": "lecturer"}),
    "made an analyst": (
        "admin",
        "/staff/people/1",
        {"email": "ada@example.edu", "name": "Ada", "role": "analyst", "active": "on"},
    ),
    "deleted": ("admin", "/staff/people/1/delete", {}),
    "removed from the course": ("admin", "/staff/courses/1/members/1/remove", {}),
    "course deleted": ("admin", "/staff/courses/1/delete", {}),
    "booking disabled": ("ada", "/teach/bookings/1/enable", {"off": "1"}),
    "term disabled": ("ada", "/teach/1/term", {"off": "1"}),
}


@pytest.mark.parametrize("source", ["browser", "hall"])
@pytest.mark.parametrize("way", WAYS_TO_LOSE_THE_FLOOR)
def test_the_microphone_stops_before_the_page_says_saved(
    campus, ada, admin, course, hall, computer, way, source
):
    campus.book(course, hall)
    ada.post("/teach/1/term")
    console = ada.console(course)
    assert console.ask("start", source=source) == {}
    sender = computer if source == "hall" else console
    assert captures(sender)
    who, path, form = WAYS_TO_LOSE_THE_FLOOR[way]
    assert {"admin": admin, "ada": ada}[who].post(path, **form).status_code == 303
    assert not captures(sender) and campus.sessions.running(course.id) is None


@pytest.mark.parametrize("command", [("disable",), ("role", "analyst")])
def test_a_command_stops_the_microphone_within_a_second(campus, ada, course, console, audimax, command):
    reader = ada.read(course)
    assert audimax("user", command[0], ada.user.email, *command[1:])[0] == 0
    campus.wait(1)
    assert not captures(console) and not console.connected and not reader.connected


def test_a_lecture_that_is_started_by_hand_on_a_disabled_booking_goes_on(campus, ada, course, hall):
    ada.post(f"/teach/bookings/{campus.book(course, hall)}/enable", off="1")
    console = ada.console(course)
    assert console.ask("start") == {}
    campus.wait(20)
    assert captures(console)


def test_what_was_said_before_a_booking_is_disabled_is_still_kept(campus, ada, course, student, hall):
    booking = campus.book(course, hall)
    ada.console(course).ask("start", keep_text=True)
    campus.bus.caption(line(0, "So far, so good."))
    ada.post(f"/teach/bookings/{booking}/enable", off="1")
    campus.bus.emit(m.Closed(campus.bus.stream))
    assert "So far" in student.get(f"/c/{course.id}/lectures/1/lines").text


def test_signing_out_ends_that_browsers_consoles_and_cookie_and_no_other(campus, ada, course, hall, computer):
    campus.book(course, hall)
    other_tab, phone, copy = ada.console(course), campus.person("ada"), campus.visitor()
    copy.http._cookies = dict(ada.http._cookies)
    on_phone = phone.console(course, "phone-console")
    ada.post("/sign-out")
    assert not other_tab.connected and "Sign in" in other_tab.last("dismissed")["reason"]
    assert not copy.console(course).connected
    assert copy.get("/teach").location.startswith("/sign-in") and not captures(computer)
    assert on_phone.ask("start", source="hall") == {}


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("/account/sign-out-elsewhere", {}),
        ("/account/password", {"current": "correct horse battery", "password": "a much better one"}),
    ],
)
def test_signing_out_elsewhere_spares_this_browsers_console(campus, ada, course, console, path, form):
    elsewhere, copy = campus.person("ada").console(course, "other-console"), campus.visitor()
    copy.http._cookies = dict(ada.http._cookies)
    ada.post(path, **form)
    campus.wait(1)
    assert not elsewhere.connected and copy.get("/teach").status_code == 302
    assert console.audio(0) == {} and console.ask("pause") == {} and ada.get("/teach").status_code == 200


def test_a_removed_assistant_stops_reading_and_nobody_else_does(campus, ada, bob, course, student, console):
    ada.post(f"/teach/{course.id}/assistants", email=bob.user.email)
    assistant, watching, reader = bob.read(course), bob.console(course, "bobs-console"), student.read(course)
    ada.post(f"/teach/{course.id}/assistants/{bob.user.id}/remove")
    campus.bus.caption(line(0, SECRET))
    assert not assistant.connected and not watching.connected and assistant.got("caption") == []
    assert reader.last("caption")["text"] == SECRET and captures(console)


@pytest.mark.parametrize("how", ["replaced", "hours later"])
def test_a_substitute_stops_reading_and_speaking(campus, ada, bob, course, hall, how):
    booking = campus.book(course, hall)
    ada.post(f"/teach/bookings/{booking}/substitute", email=bob.user.email)
    reader, console = bob.read(course), bob.console(course)
    assert console.ask("start") == {}
    if how == "replaced":
        ada.post(f"/teach/bookings/{booking}/substitute", email=campus.person("cleo").user.email)
    else:
        campus.clock.now += 5 * 3600
        console.audio(0)
        campus.wait(1)
    assert not reader.connected and not console.connected and campus.sessions.running(course.id) is None


def test_a_new_code_cuts_off_those_who_have_only_the_old_one(campus, ada, course, student, console):
    readers, own = [student.read(course) for _ in range(250)], ada.read(course)
    ada.post(f"/teach/{course.id}/code")
    campus.service(Scheduler).join()
    assert not any(reader.connected for reader in readers) and own.connected and captures(console)


def test_a_second_speaker_cannot_be_removed_by_command_while_live(campus, ada, bob, hall, computer, audimax):
    course = campus.course(ada, auto_start=True)
    courses.add_member(campus.db, course.id, bob.user.id, "lecturer")
    campus.book(course, hall)
    start_automatically(bob, course)
    for lecturer in (ada, bob):
        lecturer.post(f"/teach/{course.id}/term")
    status, _out, said = audimax("user", "remove", bob.user.email)
    assert status == 1 and "running lectures" in said and users.get_user(campus.db, bob.user.id)


def test_a_sound_check_leaves_the_booking_to_be_held(campus, ada, student, course, hall, computer):
    campus.book(course, hall, in_minutes=10)
    ada.post(f"/teach/{course.id}/term")
    start_automatically(ada, course)
    console = ada.console(course)
    assert console.ask("start", source="hall") == {}
    campus.wait(60)
    console.ask("stop")
    campus.wait(10)
    assert student.read(course).answer["status"]["next"]["hall"] == hall.name
    assert computer.got("check") and [each.course_id for each in campus.call(checks.coming)] == [course.id]
    campus.wait(9 * 60)
    assert captures(computer)
