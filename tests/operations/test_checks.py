"""The check before each lecture, the alerts, the staff's page and the metrics."""

import email.policy
import http.server
import json
import socket
import threading
import time

import pytest
from aiosmtpd.controller import Controller
from axe_playwright_python.sync_playwright import Axe
from msgspec.structs import replace
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from app.campus import bookings, halls
from app.campus.accounts import users
from app.capture.computer import HallComputer
from app.capture.sources import Stream
from app.operations import readings
from app.operations.watch import Watch
from engine.bus import messages as m
from engine.errors import AudimaxError
from tests.support.browsing import PHONE
from tests.support.harness import PASSWORD_HASH, READY, Campus, csrf_token, line
from tests.support.servers import free_port

TOKEN = "a token for the scraper"


@pytest.fixture
def webhook():
    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if hook.status == 200:
                hook.got.append(body)
            self.send_response(hook.status)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Hook) as hook:
        hook.got, hook.status, hook.url = [], 200, f"http://127.0.0.1:{hook.server_port}/secret-path"
        threading.Thread(target=hook.serve_forever, args=[0.01], daemon=True).start()
        yield hook
        hook.shutdown()


@pytest.fixture
def campus(tmp_path, webhook, monkeypatch):
    monkeypatch.setattr(readings, "LOW_DISK", 0)
    return Campus(tmp_path, alert_webhook=webhook.url, metrics_token=TOKEN)


def pass_time(campus, seconds):
    for _ in range(seconds // 10):
        campus.wait(10)
        campus.service(Watch).wait()


def captioned(campus, lecturer, hall, in_minutes=20):
    course = campus.course(lecturer, f"Course in {hall.name}")
    campus.book(course, hall, in_minutes)
    lecturer.post(f"/teach/{course.id}/term")
    return course


def told(webhook):
    return [problem for body in webhook.got for problem in body["problems"]]


def test_absent_computers_are_reported_once_in_one_message(campus, ada, admin, webhook):
    for name in ("North <!channel>", "South @all"):
        captioned(campus, ada, campus.hall(name))
    captioned(campus, ada, campus.hall("Tomorrow"), 24 * 60)
    campus.book(campus.course(ada, "No consent"), campus.hall("Without captions"), 20)
    pass_time(campus, 20)
    assert webhook.got == []
    pass_time(campus, 300)
    [body] = webhook.got
    assert body["problems"] == [
        f"{name}, 10:20: the hall’s computer is not connected." for name in ("North <!channel>", "South @all")
    ]
    assert "<!channel>" not in body["text"] and "@all" not in body["text"]
    assert "North &lt;!channel&gt;, 10:20" in admin.get("/staff/operations").text


def test_a_healthy_hall_is_asked_and_sends_no_audio(campus, ada, admin, webhook):
    captioned(campus, ada, hall := campus.hall())
    computer = campus.hall_computer(hall)
    pass_time(campus, 10)
    assert computer.got("check") == [{}] and not computer.last("order")["capture"]
    computer.ask("checked", problem=None)
    pass_time(campus, 120)
    assert webhook.got == [] and "Nothing is wrong" in admin.get("/staff/operations").text
    computer.ask("checked", problem="There is no sound input.")
    pass_time(campus, 60)
    assert told(webhook) == ["Audimax, 10:20: the sound source fails. There is no sound input."]


def test_too_few_workers_and_an_unknown_language_show_beforehand(campus, ada, webhook):
    campus.bus.emit(replace(READY, capacity=4))
    for number in range(5):
        course = captioned(campus, ada, halls.create_hall(campus.db, f"Hall {number}"))
    campus.db["courses"].update(course.id, {"lang": "fr"})
    pass_time(campus, 60)
    assert told(webhook) == [
        "Hall 4, 10:20: no worker knows French.",
        "At 10:20, 5 lectures need captions, and the workers carry 4.",
    ]


def test_staff_hear_of_a_worker_that_has_lost_its_gpu(campus, webhook):
    campus.bus.emit(replace(READY, note="Check the driver."))
    pass_time(campus, 60)
    assert told(webhook) == ["The worker built-in runs without its GPU. Check the driver."]


def test_a_short_outage_wakes_nobody_and_a_long_one_does(campus, webhook):
    for seconds in (20, 20, 60):
        assert webhook.got == []
        campus.bus.emit(m.Unavailable("The engine stopped."))
        pass_time(campus, seconds)
        campus.bus.emit(READY)
        pass_time(campus, 20)
    assert told(webhook) == ["No captions can be made. The engine stopped."]


def test_an_alert_that_fails_is_shown_and_sent_again(campus, admin, webhook, monkeypatch, caplog):
    monkeypatch.setattr(readings, "LOW_DISK", 10**18)
    webhook.status = 500
    pass_time(campus, 60)
    assert "answered with status 500" in admin.get("/staff/operations").text
    webhook.status = 200
    pass_time(campus, 120)
    assert len(told(webhook)) == 1 and "disk has only" in told(webhook)[0]
    assert "status 500" in caplog.text and "secret-path" not in caplog.text


@pytest.mark.parametrize("login", ["", "ada:p%40ss@"])
def test_mail_goes_out_but_no_password_without_tls(tmp_path, login):
    class Inbox(list):
        async def handle_DATA(self, _server, _session, envelope):
            self.append(
                (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
            )
            return "250 OK"

    smtp = Controller(inbox := Inbox(), "127.0.0.1", free_port(), auth_require_tls=False, ready_timeout=30)
    smtp.start()
    try:
        campus = Campus(
            tmp_path,
            alert_mail="it@example.edu, av@example.edu",
            smtp_url=f"smtp://{login}127.0.0.1:{smtp.port}",
        )
        admin = campus.person("admin", "administrator")
        admin.post("/staff/operations/test-alert")
    finally:
        smtp.stop()
    if login:
        assert inbox == [] and "STARTTLS" in admin.get("/staff/operations").text
    else:
        [(receivers, message)] = inbox
        assert receivers == ["it@example.edu", "av@example.edu"] and "This is a test" in message["Subject"]


def test_metrics_need_the_token_and_name_no_course(campus, console, student, course, tmp_path):
    student.read(course)
    console.audio(0), console.audio(16_000)
    campus.bus.emit(m.Progress(campus.bus.stream, 8_000, 0))
    campus.bus.caption(line(0, "Private words", end=1.0))
    for given in ("", "Bearer wrong", "Bearer ä"):
        assert student.get("/metrics", headers={"Authorization": given}).status_code == 403
    assert (
        Campus(tmp_path / "other").visitor().get("/metrics", headers={"Authorization": "Bearer "}).status_code
        == 403
    )
    text = student.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    values = {s.name: s.value for family in text_string_to_metric_families(text) for s in family.samples}
    expected = {
        "lectures": 1,
        "readers": 1,
        "backlog_seconds": 1.5,
        "delay_seconds": 1.5,
        "worker_capacity": 99,
    }
    assert {name: values[f"audimax_{name}"] for name in expected} == expected
    assert course.title not in text and "Private" not in text


def test_a_stream_is_only_knocked_at():
    with socket.create_server(("127.0.0.1", 0)) as encoder:
        stream = Stream(f"rtsp://user:secret@127.0.0.1:{encoder.getsockname()[1]}/live")
        stream.check()
        with encoder.accept()[0] as knock:
            assert knock.recv(1) == b""
    with pytest.raises(AudimaxError, match=r"^rtsp://127\.0\.0\.1:\d+ does not answer"):
        stream.check()


class Unplugged:
    name, listened = "a microphone", False

    def listen(self):
        self.listened = True

    def check(self):
        raise AudimaxError("There is no sound input.")


def test_the_page_learns_of_an_unplugged_microphone_from_a_real_hall_computer(server, visit):
    course = server.own_course()
    with server.database() as db:
        users.create_user(db, "admin@example.edu", "Admin", "administrator", PASSWORD_HASH)
        hall = halls.create_hall(db, "Audimax")
        key = halls.issue_key(db, hall.id)
        bookings.create_booking(db, course.id, hall.id, int(time.time()) + 1200, int(time.time()) + 6000)
    page = visit(viewport=PHONE)
    server.sign_in(page, "admin@example.edu")
    page.goto(f"{server.url}/staff/operations")
    lecturer = server.session(course)
    token = csrf_token(lecturer.get(f"{server.url}/teach").text)
    lecturer.post(f"{server.url}/teach/{course.id}/term", {"csrf_token": token})
    computer = HallComputer(server.url, key, source := Unplugged())
    threading.Thread(target=computer.run, daemon=True).start()
    try:
        expect(page.get_by_text("the sound source fails. There is no sound input.")).to_be_visible(
            timeout=40_000
        )
    finally:
        computer.stop()
    assert not source.listened and server.sent(m.Audio) == []
    assert Axe().run(page).violations_count == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
