"""A worker in a child process, watched and restarted."""

import logging
import threading
from collections.abc import Callable, Iterator

from engine.bus import deliver
from engine.bus.hang_detector import LOOK_EVERY_S, SPINNING_AFTER_S, HangDetector
from engine.bus.messages import EVENTS, Alive, Command, Event, Ready, Unavailable
from engine.processes import Child
from engine.settings import EngineSettings

log = logging.getLogger(__name__)

LONGEST_RESTART_WAIT_S = 30.0


class EmbeddedBus:
    def __init__(
        self, settings: EngineSettings, hung_after_s: float = SPINNING_AFTER_S, role: str = "worker"
    ) -> None:
        self._role, self._capacity = role, 0
        # Else the live model, once it is named for a restart, would take the recordings too.
        self._environment = settings.for_child() | {"AUDIMAX_RECORDING_MODEL": settings.model_for_recordings}
        self._choices: dict[str, str] = {}
        self._hung_after_s = hung_after_s
        self._stopping = threading.Event()
        self._child: Child[Event] | None = None
        self._ready = False

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def start(self, on_event: Callable[[Event], None]) -> None:
        threading.Thread(target=self._supervise, args=(on_event,), daemon=True).start()

    def send(self, command: Command) -> None:
        if self._child and self._ready:
            self._child.send(command)

    def stop(self) -> None:
        self._stopping.set()
        if self._child:
            self._child.end()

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
        environment = self._environment | self._choices
        child = Child("engine.bus.child", EVENTS, self._role, self._capacity, environment=environment)
        self._child = child
        # If it does not come up, as when its GPU is gone, the next one chooses anew.
        reason, self._choices, self._capacity = None, {}, 0
        for event in self._watched(child):
            if isinstance(event, Ready):
                self._ready, self._choices = True, _choices(event)
                self._capacity = event.capacity if self._choices else 0
            if isinstance(event, Unavailable):
                reason = event.reason
            elif not isinstance(event, Alive):
                deliver(on_event, event)
        was_ready, self._ready = self._ready, False
        status = child.end()
        return was_ready, reason or f"The engine stopped with status {status}."

    def _watched(self, child: Child[Event]) -> Iterator[Event]:
        detector = HangDetector(child.pid, self._hung_after_s)
        while True:
            try:
                event = child.receive(LOOK_EVERY_S)
            except TimeoutError:
                if self._ready and detector.hangs():
                    yield Unavailable("The engine has stopped answering.")
                    return
                continue
            if event is None:
                return
            detector.heard()
            yield event


def _choices(ready: Ready) -> dict[str, str]:
    """Lectures are waiting for a restart, so it does not choose again. A lost GPU is looked for, though."""
    return {} if ready.note else {"AUDIMAX_DEVICE": ready.device, "AUDIMAX_SPEECH_MODEL": ready.speech_model}
