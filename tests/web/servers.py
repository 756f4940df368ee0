"""Real servers on loopback, for the browser: `audimax serve`, or the same with the test as its engine."""

import re
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

from app.accounts import users
from app.database import open_database
from app.timetable import courses
from engine.bus import messages as m
from engine.bus.framing import COMMANDS, read_messages, write_message
from tests.web.harness import PASSWORD, PASSWORD_HASH, READY

ROOT = Path(__file__).parents[2]


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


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

    def sign_in(self, page, email="ada@example.edu"):
        page.goto(f"{self.url}/sign-in")
        page.fill("[name=email]", email)
        page.fill("[name=password]", PASSWORD)
        page.click("main button")
        page.wait_for_url("**/teach")


class ScriptedServer(Server):
    program = ("-m", "tests.web.piped_server")

    def start(self, port):
        super().start(port)
        self.commands = []
        threading.Thread(target=self._listen, daemon=True).start()
        self.emit(READY)
        until(lambda: self.health() == 200)

    def _listen(self):
        for command in read_messages(self.process.stdout, COMMANDS):
            self.commands.append(command)

    def emit(self, event):
        write_message(self.process.stdin, event)

    def sent(self, kind, stream=None):
        return [
            c
            for c in list(self.commands)
            if isinstance(c, kind) and stream in (None, getattr(c, "stream", None))
        ]

    def caption(self, stream, *captions):
        for caption in captions:
            self.emit(m.Captioned(stream, caption))
