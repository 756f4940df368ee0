"""The main process's side: it starts reader processes, watches them and hands connections to them."""

import logging
import signal
import socket
import time
from collections import Counter
from urllib.parse import parse_qs
from wsgiref.types import WSGIEnvironment

import gevent
from flask import Flask

from app.core.context import services
from app.core.deferred_writes import writes
from app.core.scheduler import scheduler
from app.core.transport.message_queue import Publisher
from app.live.audience import audience
from app.live.reader_events import OwnLectures
from app.live.reader_processes.messages import (
    CHILD,
    LARGEST_HEAD,
    REPORTS,
    AskStatus,
    CheckReaders,
    Report,
    Show,
)
from app.live.status import Status
from engine.processes import Child

log = logging.getLogger(__name__)

HUNG_AFTER_S = 10
LONGEST_START_S = 120
READY_DUE_S = 30
LATE_AFTER_S = 2
"""A process that has not reported for this long gets no new readers."""
LONGEST_RESTART_WAIT_S = 30


class ReaderProcess:
    def __init__(self, app: Flask, queue: Publisher) -> None:
        self.languages: dict[int, Counter[str | None]] = {}
        self._app, self._lectures, self._queue = app, OwnLectures(), queue
        self._settings = services().settings
        self._child: Child[AskStatus | Report] | None = None
        self._door: socket.socket | None = None
        self._takes_readers_until, self._patience_s = 0.0, 0

    @property
    def takes_readers(self) -> bool:
        return time.monotonic() < self._takes_readers_until

    def send_status(self, course_id: int, status: Status) -> None:
        if self._child:
            self._child.send(Show(course_id, status))

    def check_readers(self) -> None:
        if self._child:
            self._child.send(CheckReaders())

    def take(self, head: bytes, connection: socket.socket) -> bool:
        if not (self._door and self.takes_readers):
            return False
        try:
            socket.send_fds(self._door, [head], [connection.fileno()])
        except OSError:  # it has just died, or is behind
            return False
        return True

    def keep_running(self) -> None:
        wait_s = 0
        while True:
            started_at = time.monotonic()
            try:
                log.warning("A reader process stopped with status %s. Starting it again.", self._run())
            except Exception:
                log.exception("A reader process failed")
            lasted = time.monotonic() - started_at > LONGEST_RESTART_WAIT_S
            wait_s = 0 if lasted else min(2 * wait_s + 1, LONGEST_RESTART_WAIT_S)
            gevent.sleep(wait_s)

    def kill_if_hung(self) -> None:
        """Once a second. Time in which the main process itself stood still does not count."""
        self._patience_s -= 1
        if self._child and self._patience_s < 0:
            log.error("A reader process has not answered for %d s.", HUNG_AFTER_S)
            self._child.send_signal(signal.SIGKILL)

    def _run(self) -> int | None:
        self._door, far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._door.setblocking(False)
        environment = {
            "AUDIMAX_DATA": str(self._settings.data),
            "AUDIMAX_REDIS_URL": self._queue.redis_url,
            "AUDIMAX_TRUSTED_PROXY": str(self._settings.trusted_proxy or ""),
        }
        with far_end:
            door = far_end.fileno()
            child = Child(
                CHILD, REPORTS, self._queue.channel, door, environment=environment, descriptors=[door]
            )
        self._child, self._patience_s = child, LONGEST_START_S
        try:
            while message := child.receive():
                with self._app.app_context():
                    self._handle(message)
        finally:
            self._door.close()
            self._child = self._door = None
            status = child.end()
            with self._app.app_context():
                self._handle(Report(False, dict.fromkeys(self.languages)))
        return status

    def _handle(self, message: AskStatus | Report) -> None:
        if isinstance(message, AskStatus):
            self.send_status(message.course_id, self._lectures.status(message.course_id))
            return
        self._takes_readers_until = time.monotonic() + LATE_AFTER_S if message.hears_queue else 0
        # One that alone hears nothing would leave its readers with a live status and no captions.
        if message.hears_queue or not self._queue.works:
            self._patience_s = HUNG_AFTER_S
        for course_id, counts in message.languages.items():
            if counts is None:
                self.languages.pop(course_id, None)
            else:
                self.languages[course_id] = Counter(dict(counts))
            self._lectures.readers_changed(course_id)


class Supervisor:
    def __init__(self, app: Flask, queue: Publisher, count: int) -> None:
        self._writes, self._queue = writes(), queue
        self._processes = audience().others = [ReaderProcess(app, queue) for _ in range(count)]
        self._turn = 0
        for process in self._processes:
            scheduler().every(1, process.kill_if_hung)
        self._greenlets = [
            gevent.spawn(queue.run, lambda: not self._writes.problem),
            *(gevent.spawn(process.keep_running) for process in self._processes),
        ]

    def wait_until_ready(self) -> bool:
        """Gives up when Redis is away."""
        deadline = time.monotonic() + READY_DUE_S
        while not all(process.takes_readers for process in self._processes):
            if not self._queue.works or time.monotonic() > deadline:
                return False
            gevent.sleep(0.05)
        return True

    def hand_over(self, environ: WSGIEnvironment, head: bytes, connection: socket.socket) -> bool:
        """Readers that no process can take stay with the main one."""
        query = parse_qs(environ["QUERY_STRING"])
        is_new_reader = environ["PATH_INFO"] == "/socket.io/" and "reader" in query and "sid" not in query
        if not is_new_reader or len(head) > LARGEST_HEAD or self._writes.problem:
            return False
        for _process in self._processes:
            self._turn = (self._turn + 1) % len(self._processes)
            if self._processes[self._turn].take(head, connection):
                return True
        return False

    def stop(self) -> None:
        gevent.killall(self._greenlets)
