"""Several web processes and a real Redis."""

import signal
import socket
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

from app.campus import courses
from app.campus.accounts import users
from engine.bus import messages as m
from tests.live.test_serve import refusal
from tests.redis_server import RedisServer
from tests.scale.clients import Lecture, Reader
from tests.support.harness import READY, csrf_token, line
from tests.support.servers import ROOT, ScriptedServer, until


@pytest.fixture(scope="module")
def redis():
    with RedisServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(redis, tmp_path_factory):
    running = ScriptedServer(tmp_path_factory.mktemp("data"), "--processes", "2", "--redis_url", redis.url)
    yield running
    children = reader_processes(running)
    running.process.kill()
    until(lambda: all(map(has_ended, children)))
    printed = "".join(running.output)
    assert "Traceback" not in printed and redis.password not in printed, printed


@pytest.fixture
def lecture(server):
    """Begins once both reader processes take readers."""
    lecture = Lecture(server)
    until(lambda: len({holder(server, Reader(lecture)) for _ in range(2)} - {None}) == 2, 60)
    return lecture


def reader_processes(server):
    return psutil.Process(server.process.pid).children()


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def far_ports(process):
    return (
        {each.raddr.port for each in process.net_connections() if each.raddr}
        if not has_ended(process)
        else ()
    )


def holder(server, reader):
    return next((each for each in reader_processes(server) if reader.port in far_ports(each)), None)


def post(lecture, path, **form):
    http, url = lecture.server.session(lecture.course), lecture.server.url
    token = csrf_token(http.get(f"{url}/teach").text)
    assert http.post(url + path, {"csrf_token": token, **form}).ok


def test_readers_are_shared_and_each_gets_history_captions_and_status(server, lecture):
    first = lecture.reader()
    lecture.say(range(3))
    first.read_until(2)
    second = lecture.reader()
    assert {holder(server, first), holder(server, second)} == set(reader_processes(server))
    assert far_ports(psutil.Process(server.process.pid)).isdisjoint({first.port, second.port})
    lecture.say([3])
    for reader in (first, second):
        reader.read_until(3)
        assert reader.ids == [0, 1, 2, 3]
    server.emit(m.Failed(lecture.stream, "The engine is full."))
    for reader in (first, second):
        while reader.next_event("status").get("reason") != "The engine is full.":
            pass


def test_languages_are_counted_across_processes(server, lecture):
    def targets():
        return [each.options.targets for each in server.sent(m.Configure, lecture.stream)][-1:]

    console, states = server.console(lecture.course), []
    console.on("state", states.append, "/console")
    readers = [lecture.reader(lang=lang) for lang in ("de", "fr", "de")]
    until(lambda: targets() == [("de", "fr")] and states and states[-1]["readers"] == 3)
    server.caption(lecture.stream, line(0, "Yes."), line(0, "Oui.", lang="fr", source="en"))
    assert [readers[1].next_event("caption")["text"] for _ in range(2)] == ["Yes.", "Oui."]
    readers[1].raw.shutdown()
    until(lambda: targets() == [("de",)])


def assistant_of(lecture):
    """Returns the account, and a reader who is admitted by it alone."""
    server = lecture.server
    other_course = server.own_course()
    with server.database() as db:
        user = users.user_by_email(db, server.lecturer_of(other_course))
        courses.add_member(db, lecture.course.id, user.id, "assistant")
    cookies = server.session(other_course).cookies
    reader = Reader(lecture, "; ".join(f"{name}={value}" for name, value in cookies.items()))
    reader.follow()
    return user, reader


def wait_until_cut_off(reader):
    until(lambda: reader.receive() == "41/read,")


def test_events_reach_all_processes(lecture):
    readers = [Reader(lecture), Reader(lecture)]
    post(lecture, f"/teach/{lecture.course.id}/glossary", text="eigenvalue")
    assert [reader.next_event("glossary") for reader in readers] == [{}, {}]


def test_a_renewed_code_cuts_off_those_who_came_with_the_old_one(server, lecture):
    students, (_user, assistant) = [lecture.reader(), lecture.reader()], assistant_of(lecture)
    assert {holder(server, each) for each in students} == set(reader_processes(server))
    post(lecture, f"/teach/{lecture.course.id}/code")
    for student in students:
        wait_until_cut_off(student)
    assert "You need this course's code" in Reader(lecture).admission
    lecture.say([0])
    assistant.read_until(0)
    assert holder(server, assistant)


@pytest.mark.parametrize("way", ["the page", "the command line"])
def test_a_removed_assistant_is_cut_off_and_the_others_read_on(server, lecture, way):
    students, (user, assistant) = [lecture.reader(), lecture.reader()], assistant_of(lecture)
    assert holder(server, assistant) in {holder(server, each) for each in students} - {None}
    if way == "the page":
        post(lecture, f"/teach/{lecture.course.id}/assistants/{user.id}/remove")
    else:
        command = [sys.executable, "-m", "app", "user", "disable", user.email, "--data", server.data]
        subprocess.run(command, cwd=ROOT, check=True)
    wait_until_cut_off(assistant)
    lecture.say([0])
    for student in students:
        student.read_until(0)
        assert student.ids == [0]


def test_only_json_for_readers_goes_through_redis(server, redis, lecture):
    reader, subscription = lecture.reader(), redis.client.pubsub(ignore_subscribe_messages=True)
    subscription.psubscribe("*")
    console, states = server.console(lecture.course), []
    console.on("state", states.append, "/console")
    until(states.copy)
    lecture.say([0])
    reader.read_until(0)
    published = b""
    while b"Line 0." not in published:
        published += (subscription.get_message(timeout=1) or {"data": b""})["data"]
    subscription.close()
    assert published.startswith(b'{"messages"') and b"/console" not in published
    assert redis.client.keys() == []


def test_a_page_outlives_its_process(visit, server, lecture):
    page = visit(lecture.link)
    lecture.say(range(3))
    expect(page.locator(".spoken")).to_have_count(3)
    stayed, lost = lecture.reader(), lecture.reader(lang="zh")
    until(lambda: server.sent(m.Configure, lecture.stream))
    killed = reader_processes(server)
    for process in killed:
        process.kill()
    lecture.say(range(3, 6))
    for reader in (stayed, lost):
        reader.read_to_the_end()
    lecture.say(range(6, 9))
    expect(page.locator(".spoken")).to_have_text([f"Line {id}." for id in range(9)])
    until(lambda: "zh" not in server.sent(m.Configure, lecture.stream)[-1].options.targets)
    assert until(lambda: holder(server, Reader(lecture)), 60) not in killed


def test_a_page_catches_up_after_redis_has_restarted_empty(visit, server, redis, lecture):
    page, reader = visit(lecture.link), lecture.reader()
    lecture.say(range(3))
    expect(page.locator(".spoken")).to_have_count(3)
    reader.read_until(2)
    holding = holder(server, reader)
    redis.stop()
    try:
        lecture.say(range(3, 6))
        server.printed("(Redis does not reach)")
        server.emit(m.Unavailable("Redis is away."))
        expect(page.locator("#state")).to_have_text("Not available")
        server.emit(READY)
        assert lecture.reader().ids == list(range(6))
    finally:
        holding.suspend()  # or a quick restart might lose nothing
        redis.start()
        with redis.client.pubsub(ignore_subscribe_messages=True) as subscription:
            subscription.psubscribe("*")
            until(subscription.get_message)
        holding.resume()
    reader.next_event("missed")  # although nothing has been said since
    assert reader.ids == [0, 1, 2]
    lecture.say([6])
    reader.raw.sock.recv(1, socket.MSG_PEEK)  # it overtakes the answer to `follow`
    reader.resume(reader)
    lecture.say(range(7, 9))
    reader.read_until(8)
    assert reader.ids == list(range(9))
    expect(page.locator(".spoken")).to_have_text([f"Line {id}." for id in range(9)])


def test_a_process_that_hangs_is_replaced(server, lecture):
    reader = lecture.reader()
    holder(server, reader).send_signal(signal.SIGSTOP)
    reader.read_to_the_end()
    assert server.printed("(has not answered)")


def test_lines_that_a_full_disk_keeps_in_memory_are_not_missed(server, lecture):
    """The last test on this server, whose main process keeps new readers for a while."""
    reader, main = lecture.reader(), psutil.Process(server.process.pid)
    limits = main.rlimit(psutil.RLIMIT_FSIZE)
    main.rlimit(psutil.RLIMIT_FSIZE, (1, limits[1]))
    lecture.say(range(3))
    reader.read_until(2)
    reader.raw.send('42/read,1["follow",{"lang":"de"}]')
    while reader.receive() != "41/read,":
        pass
    returned = lecture.reader(lang="de")
    assert returned.ids == [0, 1, 2] and holder(server, returned) is None
    main.rlimit(psutil.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({}, "set AUDIMAX_REDIS_URL"),
        (
            {
                "AUDIMAX_REDIS_URL": "redis://unused",
                "AUDIMAX_TLS_CERT": __file__,
                "AUDIMAX_TLS_KEY": __file__,
            },
            "leave HTTPS to a reverse proxy",
        ),
    ],
)
def test_processes_need_redis_and_no_certificate(tmp_path, environment, cause):
    (only_line,) = refusal("--data", tmp_path, "--processes", 2, **environment)
    assert cause in only_line
