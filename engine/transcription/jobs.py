"""A worker's `Transcribe` jobs. They run in a child process, which stands still while halls speak.

A pass over a long window takes seconds and cannot be interrupted, but a process can be stopped at any
moment. So a hall never waits for a job, at the price of a second copy of the model while there are jobs.
"""

import contextlib
import signal
import threading
from collections.abc import Callable

from engine.bus.messages import EVENTS, LONGEST_PIECE_S, Event, Failed, Transcribe
from engine.caption import SAMPLE_RATE
from engine.models.device import Device
from engine.processes import Child
from engine.settings import EngineSettings

QUIET_S = 3.0
"""Jobs go on once no hall has spoken for this long."""
UNLOAD_AFTER_S = 60.0
MOST_WAITING = 16


class TranscriptionJobs:
    """No method waits for the child. `emit` is called from a thread of its own."""

    def __init__(self, settings: EngineSettings, device: Device, emit: Callable[[Event], None]) -> None:
        self._environment = settings.for_child()
        self._device, self._emit = device, emit
        self._changed = threading.Condition()
        self._waiting: dict[str, Transcribe] = {}
        self._running: str | None = None
        self._child: Child[Event] | None = None
        self._thread: threading.Thread | None = None
        self._held_until: float | None = None
        self._stopped = False

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def submit(self, job: Transcribe) -> None:
        if len(job.pcm) % 2 or len(job.pcm) > 2 * SAMPLE_RATE * LONGEST_PIECE_S:
            self._emit(Failed(job.job, f"A job takes whole samples, of {LONGEST_PIECE_S} s at most."))
        elif len(self._waiting) >= MOST_WAITING:
            self._emit(Failed(job.job, "Too many recordings wait for this worker."))
        else:
            with self._changed:
                self._waiting[job.job] = job
                self._changed.notify()
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="transcription", daemon=True)
            self._thread.start()

    def cancel(self, name: str) -> None:
        """This also ends a child that hangs."""
        with self._changed:
            self._waiting.pop(name, None)
            if name == self._running:
                self._running = None
                self._signal(signal.SIGKILL)

    def give_way(self, halls_speak: bool, now: float) -> None:
        """Call it before every round of passes, and now and then when there is none."""
        with self._changed:
            if halls_speak:
                if self._held_until is None:
                    self._signal(signal.SIGSTOP)
                self._held_until = now + QUIET_S
            elif self._held_until is not None and now >= self._held_until:
                self._held_until = None
                self._signal(signal.SIGCONT)
                self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped, self._running = True, None
            self._signal(signal.SIGKILL)
            self._changed.notify()

    def _signal(self, number: int) -> None:
        if self._child:
            self._child.send_signal(number)

    def _serve(self) -> None:
        while not self._stopped:
            job = self._take()
            if job is None or not self._do(job):
                self._unload()

    def _take(self) -> Transcribe | None:
        """None if no job could begin for a while."""
        with self._changed:
            due = self._changed.wait_for(
                lambda: self._stopped or (self._waiting and self._held_until is None), UNLOAD_AFTER_S
            )
            if not due or self._stopped:
                return None
            self._running = next(iter(self._waiting))
            return self._waiting.pop(self._running)

    def _do(self, job: Transcribe) -> bool:
        """Whether the child is fit for another job."""
        answer = None
        with contextlib.suppress(OSError):
            child = self._child or self._start()
            child.send(job)
            answer = child.receive()
        with self._changed:
            wanted, self._running = self._running is not None, None
        if wanted:
            self._emit(answer or Failed(job.job, "The process that transcribes recordings has stopped."))
        return wanted and answer is not None and not isinstance(answer, Failed)

    def _start(self) -> Child[Event]:
        child = Child("engine.transcription.child", EVENTS, nice=19, environment=self._environment)
        child.send(self._device)
        with self._changed:
            self._child = child
            if self._held_until is not None:
                self._signal(signal.SIGSTOP)
        return child

    def _unload(self) -> None:
        with self._changed:
            child, self._child = self._child, None
        if child:
            child.end()
