"""A worker in a child process, reached over pipes, watched and restarted.

Written with threads and `subprocess`, which gevent's patching makes cooperative.
"""

import contextlib
import logging
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO

from pydantic import SecretStr

from engine.bus.framing import EVENTS, read_messages, write_message
from engine.bus.messages import Alive, Command, Event, Ready, Unavailable
from engine.settings import EngineSettings

log = logging.getLogger(__name__)

HUNG_AFTER_S = 20.0
LONGEST_RESTART_WAIT_S = 30.0


class EmbeddedBus:
    def __init__(self, settings: EngineSettings, hung_after_s: float = HUNG_AFTER_S) -> None:
        values = settings.model_dump(include=set(EngineSettings.model_fields), exclude_none=True)
        self._environment = {
            f"AUDIMAX_{name.upper()}": value.get_secret_value()
            if isinstance(value, SecretStr)
            else str(value)
            for name, value in values.items()
        }
        self._hung_after_s = hung_after_s
        self._stopping = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._outbox: queue.SimpleQueue[Command | None] | None = None
        self._heard_at = 0.0

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self, on_event: Callable[[Event], None]) -> None:
        threading.Thread(target=self._supervise, args=(on_event,), daemon=True).start()
        threading.Thread(target=self._kill_when_hung, daemon=True).start()

    def send(self, command: Command) -> None:
        if outbox := self._outbox:
            outbox.put(command)

    def stop(self) -> None:
        self._stopping.set()
        if self._process:
            self._process.kill()  # a worker holds nothing that needs saving
            self._process.wait()

    def _supervise(self, on_event: Callable[[Event], None]) -> None:
        def deliver(event: Event) -> None:
            try:
                on_event(event)
            except Exception:
                log.exception("Handling %s failed", type(event).__name__)

        ever_ready, wait_s = False, 0.0
        while not self._stopping.wait(wait_s):
            was_ready, reason = self._run_worker(deliver)
            if self._stopping.is_set():
                return
            ever_ready |= was_ready
            # A worker that never came up has a cause that another try will not remove.
            deliver(Unavailable(reason, fatal=not ever_ready))
            if not ever_ready:
                return
            log.warning("%s Starting it again.", reason)
            wait_s = 0.0 if was_ready else min(2 * wait_s + 1, LONGEST_RESTART_WAIT_S)

    def _run_worker(self, deliver: Callable[[Event], None]) -> tuple[bool, str]:
        """Relay one worker's events until it ends. Returns whether it came up, and why it ended."""
        # -P: a folder called `engine` in the working directory must not stand in for ours.
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "engine.bus.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | self._environment,
            start_new_session=True,  # Ctrl-C goes to the server, which first closes its lectures
        )
        assert process.stdin and process.stdout
        outbox: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
        threading.Thread(target=_write_commands, args=(outbox, process.stdin), daemon=True).start()
        reason = None
        with process.stdout:
            for event in read_messages(process.stdout, EVENTS):
                self._heard_at = time.monotonic()
                if isinstance(event, Ready):
                    self._outbox = outbox
                if isinstance(event, Unavailable):
                    reason = event.reason
                elif not isinstance(event, Alive):
                    deliver(event)
        was_ready, self._outbox = self._outbox is not None, None
        outbox.put(None)
        status = process.wait()
        return was_ready, reason or f"The engine stopped with status {status}."

    def _kill_when_hung(self) -> None:
        while not self._stopping.wait(self._hung_after_s / 8):
            if self._outbox and self._process and time.monotonic() - self._heard_at > self._hung_after_s:
                log.error("The engine has not answered for %.0f s.", self._hung_after_s)
                self._process.kill()


def _write_commands(outbox: "queue.SimpleQueue[Command | None]", pipe: IO[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), pipe:
        while command := outbox.get():
            write_message(pipe, command)
