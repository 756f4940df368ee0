"""Real servers on loopback, for the browser: `audimax serve`, or the same with the test as its engine."""

import contextlib
import re
import secrets
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

import requests
import socketio

from app.campus import courses
from app.campus.accounts import users
from app.operations.data_folder import open_database
from engine.bus import messages as m
from engine.processes import framed, read_messages
from tests.support.harness import PASSWORD, PASSWORD_HASH, READY, csrf_token

ROOT = Path(__file__).parents[2]


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    program = ("-m", "app", "serve")

    def __init__(self, data, *options, port=0):
        self.data, self.options = data, options
        self.start(port)

    def start(self, port):
        self.output = []
        self.process = subprocess.Popen(
            [sys.executable, *self.program, "--data", self.data, "--port", str(port), *self.options],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        threading.Thread(target=self._collect, daemon=True).start()
        self.url = self.printed(r"Audimax is at (\S+)")
        self.port = int(self.url.rpartition(":")[2])

    def _collect(self):
        for printed in self.process.stderr:
            self.output.append(printed.decode())

    def printed(self, pattern, seconds=30):
        def search():
            assert self.process.poll() is None, "".join(self.output)
            return re.search(pattern, "".join(self.output))

        return until(search, seconds)[1]

    def health(self):
        try:
            with urllib.request.urlopen(f"{self.url}/healthz") as response:
                return response.status
        except urllib.error.HTTPError as error:
            return error.code

    def stop(self):
        self.process.terminate()
        return self.process.wait(10)

    def database(self):
        return open_database(self.data)

    def course(self, title, email="ada@example.edu"):
        with self.database() as db:
            user = users.user_by_email(db, email) or users.create_user(
                db, email, "Ada", "lecturer", PASSWORD_HASH
            )
            return courses.create_course(db, title, "en", user.id)

    def own_course(self, title="Analysis"):
        """With a lecturer of its own, so that tests which share a server stay within its sign-in limit."""
        return self.course(title, f"{secrets.token_hex(4)}@example.edu")

    def lecturer_of(self, course):
        with self.database() as db:
            return courses.members(db, course.id)[0].email

    def sign_in(self, page, email="ada@example.edu", url=None):
        page.goto(f"{url or self.url}/sign-in")
        page.fill("[name=email]", email)
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        page.wait_for_url("**/teach")


class ScriptedServer(Server):
    program = ("-m", "app.scripted_server")

    def start(self, port):
        super().start(port)
        self.commands = []
        threading.Thread(target=self._listen, daemon=True).start()
        self.emit(READY)
        until(lambda: self.health() == 200)

    def stop(self):
        with contextlib.suppress(OSError):  # or the server would wait for its streams to be closed
            self.emit(m.Unavailable("The test is over."))
        return super().stop()

    def _listen(self):
        for command in read_messages(self.process.stdout, m.COMMANDS):
            self.commands.append(command)
            if isinstance(command, m.Close):
                with contextlib.suppress(OSError):  # the server may have ended
                    self.emit(m.Closed(command.stream))

    def emit(self, event):
        self.process.stdin.write(framed(event))
        self.process.stdin.flush()

    def sent(self, kind, stream=None):
        return [
            c
            for c in list(self.commands)
            if isinstance(c, kind) and stream in (None, getattr(c, "stream", None))
        ]

    def start_lecture(self, course):
        """With no audio. Returns the name of its stream."""
        assert self.console(course).call("start", {}, "/console") == {}
        with self.database() as db:
            return f"lecture-{db.execute('SELECT max(id) FROM lectures').fetchone()[0]}"

    def session(self, course):
        """Signed in as the course's lecturer."""
        http = requests.Session()
        http.headers["Referer"] = self.url  # over HTTPS, a form needs one
        form = {"csrf_token": csrf_token(http.get(f"{self.url}/sign-in").text), "password": PASSWORD}
        http.post(f"{self.url}/sign-in", form | {"email": self.lecturer_of(course)})
        return http

    def console(self, course):
        http = self.session(course)
        token = csrf_token(http.get(f"{self.url}/teach").text)
        client = socketio.Client(http_session=http, reconnection=False)
        auth = {"course": course.id, "csrf": token, "name": "scripted-console"}
        client.connect(self.url, auth=auth, namespaces=["/console"], transports=["websocket"])
        return client

    def caption(self, stream, *captions):
        for caption in captions:
            self.emit(m.Captioned(stream, caption))


class Relay:
    """Stands between one browser and the server, as a network that can fail."""

    def __init__(self, server):
        self._target, self._open, self.works = ("127.0.0.1", server.port), [], True
        self._passing = threading.Event()
        self._passing.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.works = False
        while self._open:
            with contextlib.suppress(OSError):
                self._open.pop().shutdown(socket.SHUT_RDWR)

    def drop_packets(self):
        """A black hole: neither end is told, and what they send waits to be sent again."""
        self._passing.clear()

    def mend(self, old_connections=True):
        """Without `old_connections` those stay silent for good, as after a change of network."""
        self.works = True
        if not old_connections:
            self._passing = threading.Event()
        self._passing.set()

    def _accept(self):
        while True:
            near, _address = self._listener.accept()
            if not self.works:
                near.close()
                continue
            far = socket.create_connection(self._target)
            self._open += [near, far]
            for ends in ((near, far), (far, near)):
                threading.Thread(target=self._copy, args=(*ends, self._passing), daemon=True).start()

    @staticmethod
    def _copy(source, sink, passing):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                passing.wait()
                sink.sendall(data)
            passing.wait()
            sink.shutdown(socket.SHUT_WR)
