"""Heartbeats, the exit poll and the staff's pages in Chromium, and what a real server keeps of them."""

import json
import re
import socket

import pytest
from playwright.sync_api import expect

from app.campus.accounts import users
from benchmarks import study as made_up
from tests.live.test_accessibility import NARROWEST, check
from tests.support.browsing import PHONE
from tests.support.harness import PASSWORD_HASH, line
from tests.support.servers import ScriptedServer, until

AGENT = "Mozilla/5.0 TelltaleBrowser/77.1"
HIDE = """hidden => {
    Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
}"""
NOTE_BEACONS = """
    window.beacons = [];
    const send = navigator.sendBeacon.bind(navigator);
    navigator.sendBeacon = (url, body) => beacons.push(JSON.parse(body)) && send(url, body);"""


class Hall:
    def __init__(self, server):
        self.server, self.course = server, server.own_course()
        self.console, self.link = server.console(self.course), f"{server.url}/j/{self.course.code}?lang=de"
        self.start()

    def start(self):
        assert self.console.call("start", {}, "/console") == {}
        with self.server.database() as db:
            self.stream = f"lecture-{db.execute('SELECT max(id) FROM lectures').fetchone()[0]}"

    def stop(self):
        self.console.call("stop", {}, "/console")

    def enter(self, page):
        """On a clock that the test can wind forward. `page.sent` collects what it reports."""
        page.sent = []
        page.on("request", lambda each: re.search("/(visit|poll)", each.url) and page.sent.append(each))
        page.add_init_script(NOTE_BEACONS)
        page.clock.install()
        page.goto(self.link)
        return connected(page)

    def say(self, id=0):
        self.server.caption(
            self.stream, line(id, "Good morning."), line(id, "Guten Morgen.", lang="de", source="en")
        )

    def answers(self):
        with self.server.database() as db:
            rows = db.execute("SELECT counts FROM survey_pools WHERE course_id = ?", [self.course.id])
            return [counts for (text,) in rows for counts in json.loads(text).values()]


@pytest.fixture
def hall(server):
    return Hall(server)


def connected(page):
    expect(page.locator("#language")).to_have_value("de")
    return page


def last_word(page):
    page.evaluate(HIDE, True)
    return page.evaluate("beacons.at(-1)")


def end(hall, page):
    hall.stop()
    expect(page.locator("#state")).to_have_text(re.compile("Ended|Beendet"))
    page.clock.run_for(5000)


def tap(page, *names):
    for name in names:
        page.locator("#poll").get_by_role("button", name=name).click()


def test_a_visit_tells_sight_from_an_open_tab_and_outlasts_a_reload(visit, hall):
    page = hall.enter(visit())
    page.clock.run_for(100_000)
    first = last_word(page)
    page.clock.run_for(200_000)
    page.reload()
    connected(page).get_by_label("Translation", exact=True).check()
    page.clock.run_for(30_000)
    second = last_word(page)
    assert second["id"] == first["id"] and (second["lang"], second["view"]) == ("de", "both")
    assert 130 <= second["visible"] < 160 and 195 < second["open"] - second["visible"] < 230
    assert 4 <= len([each for each in page.sent if each.resource_type == "fetch"]) <= 9


def test_the_delay_includes_the_way_to_the_browser(visit, hall):
    page = hall.enter(visit())
    with page.expect_response("**/visit"):
        page.clock.run_for(16_000)
    page.evaluate("""async () => {
        const loaded = (name) => import(document.querySelector(`script[src*='${name}']`).src);
        const { feed } = await loaded('live/reader.js');
        await (await loaded('study/visit.js')).beat();
        feed.addEventListener('lines', ({ detail }) => (window.atServer = detail.caption?.delay));
    }""")
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + 30)  # the caption seems to take that long
    hall.say()
    expect(page.locator("#lines .translated")).to_have_text("Guten Morgen.")
    assert 20 < last_word(page)["delay"] - page.evaluate("atServer") < 40


def test_the_exit_poll_takes_four_taps_below_the_captions_and_does_not_nag(visit, hall):
    page = hall.enter(visit(viewport=PHONE, locale="de"))
    hall.say()
    page.clock.run_for(70_000)
    expect(page.locator("#poll")).to_be_hidden()
    end(hall, page)
    expect(page.locator("#poll")).to_contain_text("Wie waren die Untertitel heute?")
    poll, captions = (page.locator(name).bounding_box() for name in ("#poll", "#scroller"))
    assert poll["y"] >= captions["y"] + captions["height"] - 1 and captions["height"] > poll["height"]
    tap(page, "Mittelstufe", "4", "Zurück", "5", "Keine Angabe", "2")
    expect(page.locator("#poll")).to_have_text("Vielen Dank!")
    assert hall.answers() == [{"level": {"2": 1}, "1": {"5": 1}, "3": {"2": 1}}]
    until(lambda: page.evaluate("localStorage['audimax.visits']") == "{}")
    hall.start()
    expect(page.locator("#state")).not_to_have_text("Beendet")
    end(hall, page)
    until(lambda: page.evaluate("localStorage['audimax.visits']") == "{}")
    expect(page.locator("#poll")).to_be_hidden()


@pytest.mark.parametrize("how", ["double click", "slow double click", "double tap"])
def test_a_double_click_answers_one_question_and_a_reload_counts_nothing_twice(visit, hall, how):
    page = hall.enter(visit(viewport=PHONE, has_touch=how == "double tap"))
    press = page.touchscreen.tap if how == "double tap" else page.mouse.click

    def rate():
        page.click("#open-settings")
        page.click("#rate")
        tap(page, "Native")
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 10)
        for step, answer in enumerate("425", 2):
            expect(page.locator("[data-progress]")).to_have_text(f"{step}/4")
            box = page.locator("#poll").get_by_role("button", name=answer).bounding_box()
            for _half in range(2):
                press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
                page.clock.run_for(700 if how == "slow double click" else 100)
            page.clock.run_for(1000 * (step < 4))
        until(hall.answers)
        page.clock.resume()
        expect(page.locator("#poll")).to_be_hidden()

    for _load in range(2):
        rate()
        assert hall.answers() == [{"level": {"0": 1}, "1": {"4": 1}, "2": {"2": 1}, "3": {"5": 1}}]
        page.reload()
        connected(page)


def test_leaving_asks_once_and_one_tap_declines(visit, hall):
    page = hall.enter(visit())
    page.clock.run_for(70_000)
    page.click("header .brand")
    expect(page.locator("#poll")).to_be_visible()
    check(page)
    tap(page, "No, thanks")
    page.wait_for_url(f"{hall.server.url}/")
    page.goto(hall.link)
    connected(page).click("header .brand")
    page.wait_for_url(f"{hall.server.url}/")
    assert hall.answers() == []


@pytest.mark.parametrize("how", ["opt-out", "header", "navigator"])
def test_who_objects_sends_nothing(visit, server, hall, how):
    page = visit(extra_http_headers={"Sec-GPC": "1"} if how == "header" else {})
    if how == "navigator":
        page.add_init_script("navigator.globalPrivacyControl = true")
    if how == "opt-out":
        page.goto(f"{server.url}/privacy")
        page.get_by_role("link", name="or opt out").click()
        page.get_by_role("button", name="Do not count me").click()
        expect(page.get_by_text("This browser is not counted.")).to_be_visible()
    hall.enter(page).clock.run_for(200_000)
    end(hall, page)
    assert last_word(page) is None and page.evaluate("localStorage['audimax.visits']") == "{}"
    assert [each.url for each in page.sent if each.method == "POST"] == []


def test_no_stored_byte_or_log_tells_who_was_there(visit, tmp_path):
    server = ScriptedServer(tmp_path, "--trusted_proxy", "127.0.0.1")
    try:
        hall = Hall(server)
        page = hall.enter(visit(user_agent=AGENT, extra_http_headers={"X-Forwarded-For": "198.51.100.77"}))
        hall.say()
        page.clock.run_for(70_000)
        visit_id = last_word(page)["id"]
        page.evaluate(HIDE, False)
        end(hall, page)
        tap(page, "Native", "4", "4", "4")
        until(hall.answers)
        with server.database() as db:
            [(code,)] = db.execute("SELECT code FROM surveys WHERE kind = 'questionnaire'")
        page.goto(f"{server.url}/s/{code}")
        receipt = page.input_value("[name=receipt]")
        page.get_by_label("Beginner").first.check()
        page.get_by_label("make the service better").fill("A comment that is kept.")
        page.get_by_role("button", name="Send my answers").click()
        expect(page.get_by_text("Your answers have arrived")).to_be_visible()
        for path in ("/archive?q=telltaleword", "/nowhere"):
            page.goto(server.url + path)
        with socket.create_connection(("127.0.0.1", server.port), source_address=("127.0.0.77", 0)) as raw:
            raw.sendall(f"NOT HTTP {AGENT}\r\n\r\n".encode())
            raw.recv(100)
        cookies = [each["value"] for each in page.context.cookies()]
        stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    finally:
        server.stop()
    secrets = ["Telltale", "telltaleword", "198.51.100.77", "127.0.0.77", visit_id, receipt, *cookies]
    everything = stored + "".join(server.output).encode()
    assert b"A comment that is kept." in everything and len(cookies) >= 2
    assert [each for each in secrets if each.encode() in everything] == []


def test_the_staffs_pages_are_accessible_and_the_preview_stores_nothing(visit, tmp_path):
    made_up.fill(tmp_path, 2)
    server = ScriptedServer(tmp_path)
    try:
        with server.database() as db:
            users.create_user(db, "root@example.edu", "Root", "administrator", PASSWORD_HASH)
        page = visit(viewport=NARROWEST)
        server.sign_in(page, "root@example.edu")
        paths = ["evaluation?term=1", "evaluation/lectures/2", "surveys/1", "surveys/1/questions/1"]
        for path in (*paths, "surveys/2/preview", "surveys/1/preview"):
            assert page.goto(f"{server.url}/staff/{path}").ok
            check(page)
        sent = []
        page.on("request", sent.append)
        tap(page, "Native", "1", "2", "3")
        expect(page.locator("#poll")).to_have_text("Thank you!")
        assert sent == []
    finally:
        server.stop()
