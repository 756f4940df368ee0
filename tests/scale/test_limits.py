"""Sizes, rates and numbers of connections."""

import contextlib
import re
import tempfile
import time
from pathlib import Path

import gevent.socket
import psutil
import pytest
import requests
import websocket
from flask import Flask, url_for

from app.core.transport import static
from app.core.transport.http import LONGEST_RUN_S, WebServer
from app.core.transport.internals import LARGEST_MESSAGE, LARGEST_VISITOR_MESSAGE, MOST_VISITOR_MESSAGES
from engine.bus import messages as m
from tests.scale.clients import Lecture, close_code, open_socket
from tests.support.servers import ScriptedServer, until

TEXT, CONTINUATION = websocket.ABNF.OPCODE_TEXT, websocket.ABNF.OPCODE_CONT


def announce(raw, size):
    """A frame's header, and none of its body."""
    raw.sock.sendall(b"\x81\xff" + size.to_bytes(8) + bytes(4))


def test_a_long_message_is_refused_before_any_of_it_has_come(server):
    raw = open_socket(server)
    announce(raw, LARGEST_VISITOR_MESSAGE + 1)
    assert close_code(raw) == 1009


def test_fragments_are_joined_and_count_together(server):
    raw = open_socket(server)
    for text, opcode, last in (("40/re", TEXT, 0), ("ad,{}", CONTINUATION, 1)):
        raw.send_frame(websocket.ABNF.create_frame(text, opcode, last))
    assert "course" in raw.recv()
    for opcode in (TEXT, CONTINUATION):
        raw.send_frame(websocket.ABNF.create_frame("4" * (LARGEST_VISITOR_MESSAGE - 1), opcode, 0))
    assert close_code(raw) == 1009


def test_a_sender_may_send_more_and_faster(server):
    console, orders = server.console(server.own_course()), []
    console.on("order", orders.append, "/console")
    console.call("start", {}, "/console")
    order = until(orders.copy)[-1]
    for offset, pcm in [*((n, bytes(2)) for n in range(300)), (300, bytes(64_000))]:
        console.emit("audio", {"run": order["run"], "offset": offset, "pcm": pcm}, "/console")
    until(lambda: len(server.sent(m.Audio, f"lecture-{order['lecture']}")) == 301)
    announce(console.eio.ws, LARGEST_MESSAGE + 1)
    until(lambda: not console.connected)


def test_a_flood_closes_only_its_own_socket(server):
    lecture = Lecture(server)
    flooding, other = lecture.reader(), lecture.reader()
    with contextlib.suppress(OSError):
        for _ in range(MOST_VISITOR_MESSAGES):
            flooding.raw.send('42/read,["nothing"]')
    flooding.read_to_the_end()
    lecture.say([0])
    other.read_until(0)
    assert (flooding.ids, other.ids) == ([], [0])


@pytest.mark.parametrize(("junk", "code"), [(b"junk", 1000), (b"", 1000), (b"4\xff", 1007)])
def test_what_is_no_packet_closes_the_socket(server, junk, code):
    raw = open_socket(server)
    raw.send(junk, TEXT)
    assert close_code(raw) == code


def test_one_address_gets_half_of_the_sockets_and_pages_go_on(tmp_path):
    server = ScriptedServer(tmp_path, "--trusted_proxy", "127.0.0.1")
    try:
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_NOFILE, (160, 160))

        def connect(hall):
            return open_socket(server, header={"X-Forwarded-For": f"192.0.2.{hall}"})

        held = [connect(1) for _ in range(60)]
        with pytest.raises(websocket.WebSocketBadStatusException, match="One address may hold 60"):
            connect(1)
        held += [connect(2) for _ in range(60)]
        with pytest.raises(websocket.WebSocketBadStatusException, match="This server holds 120"):
            connect(3)
        assert requests.get(server.url).ok
        held[0].send("1")
        close_code(held[0])
        assert connect(1).connected
    finally:
        server.stop()


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: half"])
def test_a_connection_that_brings_no_request_is_closed(sent, capsys):
    server = WebServer(("127.0.0.1", 0), None, behind_proxy=False)
    server.idle_s = 0.05
    server.start()
    with gevent.socket.create_connection(server.address, 10) as visitor:
        visitor.sendall(sent)
        while visitor.recv(1024):
            pass
    server.stop()
    assert capsys.readouterr().err == ""


def test_a_crowd_of_requests_does_not_hold_up_other_sockets():
    (near, far), order = gevent.socket.socketpair(), []

    def slow_page(_environ, start_response):
        order.append("page")
        near.send(b"a caption")
        time.sleep(LONGEST_RUN_S)
        start_response("204 No Content", [])
        return []

    server = WebServer(("127.0.0.1", 0), slow_page, behind_proxy=False)
    server.start()
    listening = gevent.spawn(lambda: far.recv(1) and order.append("caption"))
    visitors = [gevent.socket.create_connection(server.address, 10) for _ in range(20)]
    gevent.sleep(0.1)  # until each has been accepted
    for visitor in visitors:
        visitor.sendall(b"GET / HTTP/1.0\r\n\r\n")
    assert all(visitor.recv(1024) for visitor in visitors)
    listening.join()
    server.stop()
    assert order.index("caption") <= 3


def test_static_files_are_compressed_and_cached_until_one_of_them_changes(server, tmp_path):
    path = re.search(r'"(/static/\w{10}/css/[^"]+)"', requests.get(server.url).text)[1]
    zipped, plain = (
        requests.get(server.url + path, headers={"Accept-Encoding": way}) for way in ("gzip", "")
    )
    headers = zipped.headers
    assert zipped.content == plain.content and int(headers["Content-Length"]) < len(plain.content)
    assert headers["Content-Type"] == "text/css; charset=utf-8"
    assert "immutable" in headers["Cache-Control"] and headers["X-Content-Type-Options"] == "nosniff"

    def address(text):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        (folder / "imported.js").write_text(text)
        app = Flask(__name__, "/static", folder)
        static.install(app)
        with app.test_request_context():
            return url_for("static", filename="page.js")

    assert address("one") == address("one") != address("two")


@pytest.mark.parametrize(("count", "size", "status"), [(1, 30_000, 200), (2, 20_000, 431), (150, 1, 431)])
def test_headers_are_limited_in_size_and_number(server, count, size, status):
    headers = {f"X-{number}": "a" * size for number in range(count)}
    assert requests.get(f"{server.url}/healthz", headers=headers).status_code == status
