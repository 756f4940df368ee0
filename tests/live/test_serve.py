"""`audimax serve` as a process: bad input, restarts, HTTPS, and what it prints."""

import os
import socket
import ssl
import subprocess
import sys

import pytest
import requests
import websocket
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.scale.clients import Lecture
from tests.support.certificates import write_certificate
from tests.support.harness import line
from tests.support.servers import ROOT, ScriptedServer, until


def refusal(*options, **environment):
    command = [sys.executable, "-m", "app", "serve", *map(str, options)]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, timeout=60
    )
    assert done.returncode != 0 and done.stdout == "" and "Traceback" not in done.stderr
    return done.stderr.splitlines()


def test_a_busy_port_or_folder_is_named(server, tmp_path):
    assert refusal("--port", server.port, "--data", tmp_path) == [
        f"Error: Cannot listen on 127.0.0.1:{server.port}: the port is in use, so choose another with --port."
    ]
    assert "Another server is using" in refusal("--port", 0, "--data", server.data)[0]


@pytest.mark.parametrize(
    ("options", "environment", "cause"),
    [
        (["--port", "many"], {}, "'many' is not a valid"),
        ([], {"AUDIMAX_TIMEZONE": "Mars/Olympus"}, "AUDIMAX_TIMEZONE: invalid timezone"),
        ([], {"AUDIMAX_TLS_CERT": __file__}, "needs both"),
        ([], {"AUDIMAX_TLS_CERT": __file__, "AUDIMAX_TLS_KEY": __file__}, "no PEM certificate"),
    ],
)
def test_a_bad_setting_ends_in_one_line(tmp_path, options, environment, cause):
    (only_line,) = refusal("--data", tmp_path, *options, **environment)
    assert cause in only_line


def test_an_unavailable_model_stops_the_server_with_its_name(tmp_path):
    missing = str(tmp_path / "no-model-here")
    assert missing in refusal("--port", 0, "--data", tmp_path, AUDIMAX_SPEECH_MODEL=missing)[-1]


def test_an_oversized_message_closes_only_its_own_socket(server):
    console = server.console(server.own_course())
    raw = websocket.create_connection(f"ws://127.0.0.1:{server.port}/socket.io/?EIO=4&transport=websocket")
    raw.recv()
    raw.send("4" + "x" * 1024 * 1024)
    opcode, closing = raw.recv_data(control_frame=True)
    assert (opcode, int.from_bytes(closing[:2])) == (websocket.ABNF.OPCODE_CLOSE, 1009)
    assert console.call("start", {}, "/console") == {}


def test_a_socket_from_another_site_is_refused(server):
    address = f"ws://127.0.0.1:{server.port}/socket.io/?EIO=4&transport=websocket"
    with pytest.raises(websocket.WebSocketBadStatusException):
        websocket.create_connection(address, origin="https://elsewhere.example")


@pytest.mark.parametrize(
    "packet", ["4", "42/read,[", '42/read,{"a":1}', "42/read,[]", '451-/read,["follow"]']
)
def test_a_broken_packet_is_answered_with_the_cause(server, packet):
    raw = websocket.create_connection(f"ws://127.0.0.1:{server.port}/socket.io/?EIO=4&transport=websocket")
    raw.recv()
    raw.send(packet)
    assert "not a Socket.IO packet" in raw.recv()


def test_over_https_nothing_about_a_visitor_is_printed(tmp_path, monkeypatch):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    write_certificate(cert, key)
    for name, path in (("AUDIMAX_TLS_CERT", cert), ("AUDIMAX_TLS_KEY", key), ("SSL_CERT_FILE", cert)):
        monkeypatch.setenv(name, str(path))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(cert))
    server = ScriptedServer(tmp_path / "data")
    try:
        lecture = Lecture(server)
        reader = lecture.reader()
        for id in range(50):
            lecture.say([id], padding=800)
            reader.read_until(id)
        assert lecture.reader().ids == list(range(50))  # an answer that takes many writes
        response = requests.get(f"{server.url}/sign-in", verify=cert, headers={"User-Agent": "Telltale"})
        assert "; Secure" in response.headers["Set-Cookie"]
        address = f"wss://127.0.0.1:{server.port}/socket.io/?EIO=4&transport=websocket"
        assert "sid" in websocket.create_connection(address, sslopt={"ca_certs": cert}).recv()
        for secure in (False, True):
            visitor = socket.create_connection(("127.0.0.1", server.port), source_address=("127.0.0.9", 0))
            if secure:
                visitor = ssl.create_default_context().wrap_socket(visitor, server_hostname="127.0.0.1")
            with visitor:
                visitor.sendall(b"Telltale nonsense\r\n\r\n")
        assert server.health() == 200
    finally:
        server.stop()
    printed = "".join(server.output)
    assert "127.0.0.9" not in printed and "Telltale" not in printed and "Traceback" not in printed


def test_console_and_reader_carry_on_after_the_server_is_killed(visit, tmp_path):
    server = ScriptedServer(tmp_path)
    try:
        course, console = server.course("Analysis"), visit()
        server.sign_in(console)
        console.get_by_role("link", name="Go live").click()
        console.get_by_role("button", name="Start captions").click()
        student = visit(f"{server.url}/j/{course.code}")
        stream = until(lambda: server.sent(m.Audio)[10:])[0].stream
        server.caption(
            stream, line(0, "Before.", end=0.25), line(1, "Half sa", final=False, stable=4, stable_end=0.5)
        )
        expect(student.locator(".spoken")).to_have_text(["Before.", "Half sa"])

        server.process.kill()
        server.process.wait()
        server.start(server.port)
        assert until(lambda: server.sent(m.Audio))[0].offset <= server.sent(m.Open)[0].offset == 8000
        server.caption(stream, line(2, "said."))
        expect(student.locator(".spoken.final")).to_have_text(["Before.", "Half", "said."])
    finally:
        server.stop()
