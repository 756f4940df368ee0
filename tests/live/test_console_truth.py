"""The console shows only what the server has confirmed, and does each thing once."""

import pytest
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.support.browsing import PHONE
from tests.support.consoles import Console, Hall
from tests.support.servers import Relay, until


def lectures(console):
    with console.server.database() as db:
        return list(db["lectures"].rows_where("course_id = ?", [console.course.id], order_by="id"))


def shows(console, state):
    expect(console.page.locator("#state")).to_have_text(state)


def warnings(console):
    return console.page.locator("#warnings")


@pytest.fixture
def network(server):
    return Relay(server)


@pytest.fixture
def phone(visit, server, network):
    """It has switched the hall's microphone on."""
    hall = Hall(server)
    phone = Console(server, visit(viewport=PHONE, has_touch=True), network.url, hall.course)
    expect(phone.page.get_by_label("Microphone")).to_have_value("hall")
    phone.tap("Start captions")
    expect(phone.page.locator("#pause")).to_be_enabled()
    expect(phone.page.locator("#extend")).to_be_visible()
    return phone


def test_a_pause_in_a_black_hole_is_not_claimed_and_arrives_over_a_new_connection(phone, network):
    network.drop_packets()
    phone.page.locator("#pause").scroll_into_view_if_needed()
    beside = phone.page.locator("#stop").bounding_box()
    phone.tap("Pause")
    shows(phone, "Pausing…")
    assert phone.page.locator("#stop").bounding_box() == beside
    expect(warnings(phone)).to_contain_text("microphone may still be on")
    expect(warnings(phone)).to_contain_text("no connection")
    phone.page.locator("#pause").click(force=True)  # impatience must not take it back
    shows(phone, "Pausing…")
    assert lectures(phone)[0]["state"] == "live"
    network.mend(old_connections=False)
    shows(phone, "Paused")
    assert lectures(phone)[0]["state"] == "paused"
    expect(warnings(phone)).not_to_contain_text("may still be on")


def test_an_extension_and_a_language_wait_for_the_server_and_happen_once(phone, network):
    [before], stops = lectures(phone), phone.page.locator("#stops")
    network.drop_packets()
    phone.tap("Extend")
    phone.page.get_by_label("Spoken language").select_option("de")
    expect(stops).to_have_text("Extending…")
    expect(warnings(phone)).to_contain_text("Changing the language")
    shows(phone, "Reconnecting…")
    with phone.page.expect_websocket():  # so both are sent again, and the first ones arrive too
        pass
    network.mend()
    expect(stops).to_contain_text("stops at")
    expect(warnings(phone)).not_to_contain_text("Changing the language")
    [after] = lectures(phone)
    assert (after["stops_at"] - before["stops_at"], after["lang"]) == (15 * 60, "de")
    expect(phone.page.locator("#problem")).to_be_hidden()


def test_an_end_that_was_meant_for_one_lecture_spares_the_next(server, phone, network):
    network.cut()
    phone.end()
    shows(phone, "Ending…")
    expect(warnings(phone)).to_contain_text("microphone may still be on")
    other = server.console(phone.course)
    assert other.call("stop", {}, "/console") == other.call("start", {}, "/console") == {}
    network.mend()
    expect(phone.page.locator("#problem")).to_contain_text("another is running")
    assert [each["state"] for each in lectures(phone)] == ["ended", "live"]


@pytest.mark.parametrize(("waited_ms", "state"), [(0, "live"), (61_000, "paused")])
def test_a_resume_waits_for_the_connection_but_not_for_long(phone, network, waited_ms, state):
    phone.tap("Pause")
    shows(phone, "Paused")
    network.cut()
    phone.tap("Resume")
    shows(phone, "Resuming…")
    phone.page.evaluate("ms => { const now = Date.now; Date.now = () => now() + ms; }", waited_ms)
    network.mend()
    expect(warnings(phone)).not_to_contain_text("no connection")
    expect(phone.page.locator("#state")).not_to_have_text("Resuming…")
    assert lectures(phone)[0]["state"] == state
    expect(phone.page.locator("#problem")).to_be_visible(visible=state == "paused")


def test_the_sender_stops_at_once_in_a_black_hole_and_loses_nothing_from_before(visit, server, network):
    console = Console(server, visit(), network.url)
    expect(console.page.locator("#start")).to_be_visible()
    network.drop_packets()
    console.tap("Start captions")
    shows(console, "Starting…")
    assert lectures(console) == []
    network.mend()
    console.stream = f"lecture-{until(lambda: lectures(console))[0]['id']}"
    console.wait_for(0.3)
    network.drop_packets()
    console.page.wait_for_timeout(500)
    console.tap("Pause")
    expect(warnings(console)).to_contain_text("This device has stopped sending")
    captured = console.audio_frames
    shows(console, "Pausing…")
    network.mend(old_connections=False)
    shows(console, "Paused")
    until(lambda: server.sent(m.Close, console.stream))
    assert len(console.samples()) == captured * 1024


def test_a_sender_with_no_connection_can_take_its_pause_back(visit, server, network):
    console = Console(server, visit(), network.url).start()
    network.cut()
    console.tap("Pause")
    console.tap("Resume")
    network.mend()
    shows(console, "Live")
    console.wait_for(0.3)
    assert server.sent(m.Close, console.stream) == []


def twice(page, button, how):
    """The second press comes as soon as the page has the answer to the first, and has changed."""
    button.click(trial=True)
    box = button.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if how == "double click":
        page.mouse.dblclick(*middle)
        return
    button.focus()
    press = {
        "clicks": lambda: page.mouse.click(*middle),
        "taps": lambda: page.touchscreen.tap(*middle),
        "keys": lambda: page.keyboard.press("Enter"),
    }[how]
    shown = "document.querySelector('#controls').innerText + document.querySelector('#stops').innerText"
    shown += " + document.querySelector('#console dialog').open"
    before = page.evaluate(shown)
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 0.3)  # however slow this machine is
    press()
    until(lambda: page.evaluate(shown) != before and "…" not in page.evaluate(shown))
    press()
    page.clock.resume()


@pytest.mark.parametrize("how", ["double click", "clicks", "taps", "keys"])
def test_each_button_pressed_twice_acts_once(visit, server, how):
    hall, page = Hall(server), visit(viewport=PHONE, has_touch=True)
    page.clock.install()
    console = Console(server, page, course=hall.course)
    expect(page.get_by_label("Microphone")).to_have_value("hall")

    def after(name):
        twice(page, page.get_by_role("button", name=name), how)
        expect(page.locator("#test")).to_be_enabled()
        expect(page.locator("#problem")).to_be_hidden()
        [lecture] = lectures(console)
        return lecture["state"], lecture["stops_at"]

    state, stops_at = after("Start captions")
    assert state == "live"
    assert after("Pause") == ("paused", stops_at)
    assert after("Resume") == ("live", stops_at)
    assert after("Extend") == after("End the lecture") == ("live", stops_at + 15 * 60)
    assert after("End it now")[0] == "ended"
    assert hall.orders == [True, False, True, False]


def test_start_pressed_twice_and_then_a_reload_make_one_lecture_with_no_error(visit, server):
    console = Console(server, visit())
    console.page.get_by_role("button", name="Start captions").dblclick()
    shows(console, "Live")
    expect(console.page.locator("#problem")).to_be_hidden()
    console.page.on("dialog", lambda leaving: leaving.accept())
    console.page.reload()
    console.tap("Send from this device")
    [lecture] = lectures(console)
    sent = len(server.sent(m.Audio, f"lecture-{lecture['id']}"))
    until(lambda: len(server.sent(m.Audio, f"lecture-{lecture['id']}")) > sent + 5)
    expect(console.page.locator("#problem")).to_be_hidden()


def test_the_question_before_the_end_can_be_declined_and_goes_with_its_lecture(server, phone):
    phone.tap("End the lecture")
    phone.tap("Cancel")
    expect(phone.page.get_by_role("dialog")).to_be_hidden()
    phone.tap("End the lecture")
    assert lectures(phone)[0]["state"] == "live"
    server.console(phone.course).call("stop", {}, "/console")
    expect(phone.page.get_by_role("dialog")).to_be_hidden()
