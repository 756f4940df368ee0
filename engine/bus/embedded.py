"""A worker in a child process, reached over pipes, watched and restarted.

Written with threads and `subprocess`, which gevent's patching makes cooperative.
"""

import contextlib
import logging
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import IO

from pydantic import SecretStr

from engine.bus import deliver
from engine.bus.framing import EVENTS, read_messages, write_message
from engine.bus.hang_detector import LOOK_EVERY_S, SPINNING_AFTER_S, HangDetector
from engine.bus.messages import Alive, Command, Event, Ready, Unavailable
from engine.settings import EngineSettings

log = logging.getLogger(__name__)

LONGEST_RESTART_WAIT_S = 30.0


class EmbeddedBus:
    def __init__(self, settings: EngineSettings, hung_after_s: float = SPINNING_AFTER_S) -> None:
        values = settings.model_dump(include=set(EngineSettings.model_fields), exclude_none=True)
        self._environment = {
            f"AUDIMAX_{name.upper()}": value.get_secret_value()
            if isinstance(value, SecretStr)
            else str(value)
            for name, value in values.items()
        }
        self._choices: dict[str, str] = {}
        self._hung_after_s = hung_after_s
        self._stopping = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._outbox: queue.SimpleQueue[Command | None] | None = None

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self, on_event: Callable[[Event], None]) -> None:
        threading.Thread(target=self._supervise, args=(on_event,), daemon=True).start()

    def send(self, command: Command) -> None:
        if outbox := self._outbox:
            outbox.put(command)

    def stop(self) -> None:
        self._stopping.set()
        if self._process:
            _end(self._process)

    def _supervise(self, on_event: Callable[[Event], None]) -> None:
        ever_ready, wait_s = False, 0.0
        while not self._stopping.wait(wait_s):
            was_ready, reason = self._run_worker(on_event)
            if self._stopping.is_set():
                return
            ever_ready |= was_ready
            # A worker that never came up has a cause that another try will not remove.
            deliver(on_event, Unavailable(reason, fatal=not ever_ready))
            if not ever_ready:
                return
            log.warning("%s Starting it again.", reason)
            wait_s = 0.0 if was_ready else min(2 * wait_s + 1, LONGEST_RESTART_WAIT_S)

    def _run_worker(self, on_event: Callable[[Event], None]) -> tuple[bool, str]:
        """Relay one worker's events until it ends. Returns whether it came up, and why it ended."""
        # -P: a folder called `engine` in the working directory must not stand in for ours.
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "engine.bus.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | self._environment | self._choices,
            start_new_session=True,  # Ctrl-C goes to the server, which first closes its lectures
        )
        outbox: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
        inbox: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        threading.Thread(target=_write_commands, args=(outbox, process.stdin), daemon=True).start()
        threading.Thread(target=_read_events, args=(inbox, process.stdout), daemon=True).start()
        # If it does not come up, as when its GPU is gone, the next one chooses anew.
        reason, self._choices = None, {}
        for event in self._watched(inbox, HangDetector(process.pid, self._hung_after_s)):
            if isinstance(event, Ready):
                self._outbox, self._choices = outbox, _choices(event)
            if isinstance(event, Unavailable):
                reason = event.reason
            elif not isinstance(event, Alive):
                deliver(on_event, event)
        was_ready, self._outbox = self._outbox is not None, None
        outbox.put(None)
        status = _end(process)
        return was_ready, reason or f"The engine stopped with status {status}."

    def _watched(self, inbox: "queue.SimpleQueue[Event | None]", detector: HangDetector) -> Iterator[Event]:
        while True:
            try:
                event = inbox.get(timeout=LOOK_EVERY_S)
            except queue.Empty:
                if self._outbox and detector.hangs():
                    yield Unavailable("The engine has stopped answering.")
                    return
                continue
            if event is None:
                return
            detector.heard()
            yield event


def _choices(ready: Ready) -> dict[str, str]:
    """A restart on a busy machine would measure less, and turn away halls that were being served."""
    return {
        "AUDIMAX_DEVICE": ready.device,
        "AUDIMAX_SPEECH_MODEL": ready.speech_model,
        "AUDIMAX_MAX_HALLS": str(ready.capacity),
    }


def _end(process: "subprocess.Popen[bytes]") -> int | None:
    """With its own children. A worker holds nothing that needs saving."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(subprocess.TimeoutExpired):  # stuck in a driver, it may never end
        process.wait(1)
    return process.returncode


def _read_events(inbox: "queue.SimpleQueue[Event | None]", pipe: IO[bytes]) -> None:
    try:
        with pipe:
            for event in read_messages(pipe, EVENTS):
                inbox.put(event)
    finally:
        inbox.put(None)


def _write_commands(outbox: "queue.SimpleQueue[Command | None]", pipe: IO[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), pipe:
        while command := outbox.get():
            write_message(pipe, command)
