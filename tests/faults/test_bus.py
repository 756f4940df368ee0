"""What every bus promises, held against the embedded one and against a real Redis; then what Redis adds."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import time

import psutil
import pytest
from pydantic import SecretStr

from engine.bus import hang_detector, mailbox
from engine.bus import messages as m
from engine.bus.connect import bus_for
from engine.bus.distributed import EVENTS
from engine.bus.names import name_of
from engine.bus.redis_client import redis_client
from engine.settings import EngineSettings
from tests.faults.processes import PATIENCE_S, SHORT, TENTH, Worker, speech
from tests.redis_server import RedisServer
from tests.support.servers import ROOT, until

ENGLISH = m.StreamOptions("en", ("de",))


class App:
    """The app's end of a bus."""

    def __init__(self, **settings):
        self.bus, self._events = bus_for(EngineSettings(**settings)), queue.Queue()
        self.bus.start(self._events.put)

    def close(self):
        self.bus.stop()

    def send(self, *commands):
        for command in commands:
            self.bus.send(command)

    def up_to(self, kind):
        events = [self._events.get(timeout=PATIENCE_S)]
        while not isinstance(events[-1], kind):
            events.append(self._events.get(timeout=PATIENCE_S))
        return [event for event in events[:-1] if not isinstance(event, m.Ready)] + events[-1:]


@pytest.fixture
def redis():
    with RedisServer() as server:
        yield server


@pytest.mark.parametrize("kind", ["embedded", "redis"])
def test_the_contract(kind, redis):
    with contextlib.ExitStack() as stack:
        worker = kind == "redis" and stack.enter_context(Worker("w", redis_url=redis.url, max_halls=1))
        app = stack.enter_context(
            contextlib.closing(App(redis_url=redis.url if worker else None, max_halls=1))
        )
        app.send(m.Translate("too early", "en", "de", ("Good morning.",)))
        ready = app.up_to(m.Ready)[-1]
        assert (ready.first, ready.capacity, ready.speech_model) == (True, 1, "openai/whisper-tiny")
        while ("en", "de") not in [(route.source, route.target) for route in ready.routes]:
            ready = app.up_to(m.Ready)[-1]
            assert not ready.first

        app.send(m.Open("a", ENGLISH, 16_000, first_line=7), m.Open("b", ENGLISH))
        [refusal] = app.up_to(m.Failed)
        assert refusal.name == "b" and "full" in refusal.reason
        pcm = speech(SHORT)[: 26 * TENTH]
        app.send(*(m.Audio("a", 16_000 + at // 2, pcm[at : at + TENTH]) for at in range(0, len(pcm), TENTH)))
        app.send(m.Close("a"))
        events = app.up_to(m.Closed)
        assert {name_of(event) for event in events} == {"a"}
        finals = [e.caption for e in events if isinstance(e, m.Captioned) and e.caption.final]
        assert [(line.id, line.text.split()[0]) for line in finals] == [(7, "Good"), (7, "Guten")]

        app.send(m.Open("b", ENGLISH), m.Cancel("b"), m.Open("c", ENGLISH))  # the place is free again
        app.send(m.Translate("job", "en", "de", ("Thank you.",)), m.Translate("odd", "en", "xx", ("Yes.",)))
        answers = {name_of(event): event for _job in "12" for event in app.up_to(m.Translated | m.Failed)}
        assert answers.keys() == {"job", "odd"}
        assert "dank" in answers["job"].texts[0].lower() and isinstance(answers["odd"], m.Failed)

        if worker:
            assert [(each.name, each.streams) for each in app.bus.workers()] == [("w", 1)]
            until(lambda: not any(pcm[-TENTH:] in body or b"Guten" in body for body in letters_in(redis)))
        os.kill(worker.engine.pid if worker else app.bus.pid, signal.SIGKILL)
        assert not app.up_to(m.Unavailable)[-1].fatal
        assert app.up_to(m.Ready)[-1].first
        app.send(m.Open("d", m.StreamOptions("en")), m.Audio("d", 0, 3 * speech(SHORT)), m.Close("d"))
        app.up_to(m.Captioned)
        if worker:
            worker.process.terminate()  # it still finishes a lecture that has ended
        assert app.up_to(m.Closed | m.Unavailable)[-1] == m.Closed("d")


def letters_in(redis):
    return [fields[b"body"] for key in redis.client.scan_iter() for _id, fields in redis.client.xrange(key)]


def test_what_a_dead_reader_leaves_expires_though_more_is_sent(redis, monkeypatch):
    monkeypatch.setattr(mailbox, "EXPIRES_AFTER_MS", 1500)
    client = redis_client(SecretStr(redis.url))
    _dead, sender = mailbox.Mailbox(client, "dead", EVENTS), mailbox.Mailbox(client, "sender", EVENTS)

    def lingers():
        sender.send("dead", m.Audio("a", 0, b"spoken words"))
        return any(b"spoken words" in body for body in letters_in(redis))

    until(lingers)
    until(lambda: not lingers())
    sender.close()
    assert not redis.client.keys()


def test_a_second_server_leaves_the_first_its_workers(redis, monkeypatch):
    monkeypatch.setattr("engine.bus.distributed.EXPIRES_AFTER_MS", 100)
    with contextlib.closing(App(redis_url=redis.url)) as first:
        assert "No worker" in first.up_to(m.Unavailable)[0].reason
        second = App(redis_url=redis.url)
        assert "Another Audimax server" in second.up_to(m.Unavailable)[0].reason
    with contextlib.closing(second):
        assert "No worker" in second.up_to(m.Unavailable)[0].reason


def refusal_of_worker(url):
    command = [sys.executable, "-m", "app", "worker"]
    ended = subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | {"AUDIMAX_REDIS_URL": url},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert ended.returncode == 1 and ended.stderr.count("\n") == 1
    return ended.stderr


@pytest.mark.parametrize("options", [("--save", "3600 1"), ("--appendonly", "yes")])
def test_a_redis_that_saves_is_refused_with_the_remedy(options):
    with RedisServer(*options) as redis, contextlib.closing(App(redis_url=redis.url)) as app:
        [outage] = app.up_to(m.Unavailable)
        assert outage.fatal and 'save ""' in outage.reason
        assert 'save ""' in refusal_of_worker(redis.url)
        assert not redis.client.keys()


@pytest.mark.parametrize(("password", "cause"), [("hunter2", "refuses"), ("hunter2/x", "%2F")])
def test_a_bad_password_is_not_printed(redis, password, cause):
    said = refusal_of_worker(redis.url.replace(redis.password, password))
    assert cause in said and "hunter2" not in said


@contextlib.contextmanager
def python(code):
    with subprocess.Popen(
        [sys.executable, "-c", f"print(flush=True)\n{code}"], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def silent_seconds_until_given_up(process):
    watch, looks = hang_detector.HangDetector(process.pid, spinning_after_s=10), 1
    while not watch.hangs():
        looks += 1
        time.sleep(0.01)
    return looks * hang_detector.LOOK_EVERY_S


def test_an_engine_that_waits_for_a_processor_is_not_taken_for_a_deadlocked_one():
    with python("import threading; threading.Event().wait()") as deadlocked:
        until(lambda: deadlocked.status() == psutil.STATUS_SLEEPING)
        assert silent_seconds_until_given_up(deadlocked) < 3
    # Its main thread sleeps, as the engine's does during a pass, and it gets little time.
    with python("import threading; threading.Thread(target=exec, args=['while 1: pass']).start()") as slow:
        slow.nice(19)
        assert silent_seconds_until_given_up(slow) == 10
