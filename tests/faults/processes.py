"""A small campus of real processes on loopback: a server, workers, a hall's computer and a reader."""

import contextlib
import itertools
import os
import re
import subprocess
import sys
import threading
import time
from functools import cache
from unittest.mock import patch

import psutil
import socketio
from rapidfuzz.distance import Levenshtein

from app.campus import bookings, courses, halls
from app.campus.accounts import users
from app.capture.computer import HallComputer
from app.operations.data_folder import open_database
from engine.audio import read_audio
from tests.support.harness import PASSWORD_HASH
from tests.support.servers import ROOT, ScriptedServer, Server, until

PATIENCE_S = 60
TENTH = 3200
"""Bytes in a tenth of a second."""
SHORT = "tests/audio/en.opus"
LONG = "app/live/demo/lecture.opus"


@cache
def speech(path):
    return b"".join(read_audio(ROOT / path))


def words(lines):
    return re.findall(r"\w+", " ".join(line["text"] for line in lines).lower())


def words_apart(lines, others):
    return Levenshtein.distance(words(lines), words(others))


class Voice:
    """A hall's sound, then silence. It waits at `until_s`, so a slow machine cannot miss mid-lecture."""

    name = "a voice"

    def __init__(self, pcm, speed, until_s):
        self.pcm, self.speed, self.until_s, self.at_s = pcm, speed, until_s, 0

    def listen(self):
        due = time.monotonic()
        for tenth in itertools.count():
            while tenth >= 10 * self.until_s:
                time.sleep(0.01)
                due = time.monotonic()
            self.at_s = (tenth + 1) / 10
            yield self.pcm[tenth * TENTH : (tenth + 1) * TENTH].ljust(TENTH, b"\0")
            due += 0.1 / (self.speed if tenth * TENTH < len(self.pcm) + 20 * TENTH else 1)
            time.sleep(max(0, due - time.monotonic()))

    def go_on(self):
        self.until_s = float("inf")


class Reader:
    """Follows a course as docs/live-protocol.md says, and comes back when its connection is lost."""

    def __init__(self, url, course, lang):
        self.status, self.statuses, self.heard = {}, [], []
        """`heard` holds the time and the caption."""
        self._url, self._course, self._wish, self._left = url, course, {"lang": lang}, threading.Event()
        threading.Thread(target=self._stay_connected, daemon=True).start()
        until(lambda: self.status, PATIENCE_S)

    def leave(self):
        self._left.set()

    def lines(self, translated=False, final=True):
        captions = sorted((caption for _at, caption in self.heard), key=lambda caption: caption["seq"])
        newest = {each["id"]: each for each in captions if ("source" in each) == translated}
        return [line for _id, line in sorted(newest.items()) if line["final"] or not final]

    def _stay_connected(self):
        while not self._left.wait(0.05):
            client = socketio.Client(reconnection=False, handle_sigint=False)
            client.on("caption", self._hear, "/read")
            client.on("status", self._note, "/read")
            with contextlib.suppress(socketio.exceptions.SocketIOError):
                auth = {"course": self._course.id}
                client.connect(
                    self._url, auth=auth, namespaces=["/read"], transports=["websocket"], wait_timeout=20
                )
                after = max((caption["seq"] for _at, caption in self.heard), default=0)
                answer = client.call("follow", self._wish | {"after": after}, "/read", timeout=20)
                self._wish["lecture"] = answer["status"]["lecture"]
                for caption in answer["captions"]:
                    self._hear(caption)
                self._note(answer["status"])
                while client.connected and not self._left.wait(0.05):
                    pass
            client.disconnect()

    def _hear(self, caption):
        self.heard.append((time.monotonic(), caption))

    def _note(self, status):
        self.status = status
        self.statuses.append(status)


class Lecture:
    """Begins at once, and is in mid-sentence after its first final line when `under_way` returns."""

    def __init__(self, site, audio=SHORT, lang="de", speed=3, until_s=8, keep_text=False, network=None):
        self.site = site
        self.voice = Voice(speech(audio), speed, until_s)
        self._computer = HallComputer((network or site).url, site.hall_key, self.voice, take_over=True)
        threading.Thread(target=self._computer.run, daemon=True).start()
        until(lambda: site.ask("start", source="hall", keep_text=keep_text) == {}, PATIENCE_S)
        self.reader = Reader(site.url, site.course, lang)
        self.id = self.reader.status["lecture"]

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.voice.go_on()
        self.reader.leave()
        self._computer.stop()
        self.site.ask("stop")

    def under_way(self):
        def in_mid_sentence():
            lines = self.reader.lines(final=False)
            return len(lines) > 1 and lines[-1]["stable"] and not lines[-1]["final"]

        until(
            lambda: in_mid_sentence() or (self.voice.at_s >= self.voice.until_s and self.reader.lines()),
            PATIENCE_S,
        )
        self.shown = self.reader.lines()
        return self

    def to_the_end(self, translated=True):
        """Returns the transcript."""
        self.voice.go_on()
        ends_s = len(self.voice.pcm) / 10 / TENTH - 1.5
        until(lambda: any(line["end"] > ends_s for line in self.reader.lines()), PATIENCE_S)
        until(lambda: self.reader.lines() == self.reader.lines(final=False), PATIENCE_S)
        until(lambda: not translated or not self.untranslated(), PATIENCE_S)
        return self.reader.lines()

    def untranslated(self):
        done = {line["id"] for line in self.reader.lines(translated=True) if line["text"]}
        return [line for line in self.reader.lines() if line["text"] and line["id"] not in done]

    def assert_like(self, undisturbed, tolerance=2, translated=True):
        """Where passes fall depends on timing, so `tolerance` words may differ. No final line may change."""
        lines = self.to_the_end(translated)
        assert words_apart(lines, undisturbed) <= tolerance, " ".join(words(lines))
        assert [line["id"] for line in lines] == list(range(len(lines)))
        assert not any(line.get("mark") == "lost" for line in lines)
        starts = [line["start"] for line in lines if line["text"]]
        assert starts == sorted(starts)
        latecomer = Reader(self.site.url, self.site.course, None)
        latecomer.leave()
        stored = [line["text"] for line in latecomer.lines()]
        assert stored[: len(self.shown)] == [line["text"] for line in self.shown]
        assert stored == [line["text"] for line in lines]


class Site(Server):
    """`audimax serve`, with a course that has its hall now."""

    console, _session = ScriptedServer.console, ScriptedServer.session

    def __init__(self, data, **settings):
        with open_database(data) as db:
            user = users.create_user(db, "ada@example.edu", "Ada", "lecturer", PASSWORD_HASH)
            self.course, hall = (
                courses.create_course(db, "Physics", "en", user.id),
                halls.create_hall(db, "A"),
            )
            db["courses"].update(self.course.id, {"access": "public"})
            bookings.create_booking(db, self.course.id, hall.id, int(time.time()), int(time.time()) + 7200)
            self.hall_key = halls.issue_key(db, hall.id)
        self.environment, self._http = as_environment({"max_halls": 4} | settings), None
        super().__init__(data)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        assert self.stop() == 0
        assert "Traceback" not in "".join(self.output), "".join(self.output)

    def start(self, port):
        with patch.dict(os.environ, self.environment):
            super().start(port)

    def lecturer_of(self, _course):
        return "ada@example.edu"

    def session(self, course):
        self._http = self._http or self._session(course)
        return self._http

    def ask(self, event, **payload):
        console = self.console(self.course)
        try:
            return console.call(event, payload, "/console")
        finally:
            console.eio.ws.abort()

    def lecture(self, **options):
        until(lambda: self.health() == 200, PATIENCE_S)
        return Lecture(self, **options)

    @property
    def engine(self):
        return engine_of(self.process)


class Worker:
    """`audimax worker`."""

    def __init__(self, name, **settings):
        self.name, self._environment = name, as_environment(settings)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.process.kill()
        self.process.wait()

    def start(self):
        self.output = []
        self.process = subprocess.Popen(
            [sys.executable, "-m", "app", "worker", "--name", self.name],
            cwd=ROOT,
            env=os.environ | self._environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self.output.extend, args=[self.process.stderr], daemon=True).start()

    def joined(self):
        if self.process.poll() is not None:
            self.start()
        until(lambda: "Ready" in next((s for s in self.output[::-1] if "engine:" not in s), ""), PATIENCE_S)
        return self

    def send_signal(self, number):
        """As a fault of its machine would: to all of its processes."""
        for process in (self.engine, self.process):
            process.send_signal(number)

    @property
    def engine(self):
        return engine_of(self.process)


def engine_of(parent):
    children = psutil.Process(parent.pid).children()
    return next(child for child in children if "engine.bus.child" in child.cmdline())


def as_environment(settings):
    return {f"AUDIMAX_{name.upper()}": str(value) for name, value in settings.items()}
