"""One device's engine: it admits halls, shares them among its speech processes, and translates for all."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from engine.bus import messages as bus
from engine.bus.embedded import EmbeddedBus
from engine.bus.inbox import Inbox, serve
from engine.bus.names import name_of
from engine.capacity import Capacity
from engine.halls import Halls
from engine.lanes import Lanes
from engine.models.device import choose_device, remember
from engine.settings import BEST_SPEECH_MODEL, EngineSettings
from engine.speech.interpreting import Interpreter
from engine.speech.loading import load_speech_model
from engine.transcription.jobs import TranscriptionJobs
from engine.translation.service import TranslationService

log = logging.getLogger(__name__)

LONGEST_START_S = 60
OWN_SHARE = 0.5
"""Of another process's halls, since this one translates too."""

Place = Halls | EmbeddedBus


class Worker:
    """`handle`, `step` and `run` belong to one thread. `emit` is also called from others."""

    def __init__(
        self,
        settings: EngineSettings,
        emit: Callable[[bus.Event], None],
        clock: Callable[[], float] = time.monotonic,
        capacity: int = 0,
    ) -> None:
        """A `capacity` that was measured before spares the timing of the warm-up."""
        self._settings, self._emit, self._clock = settings, emit, clock
        self._lock = threading.RLock()
        """Guards the next four."""
        self._places: dict[str, Place] = {}
        self._others: list[EmbeddedBus] = []
        """The further speech processes that are ready. Their buses start them again if they die or hang."""
        self._work: dict[Place, bus.Worked] = {}
        self._announced: bus.Ready | None = None
        self._behind: set[str] = set()
        """The streams that are catching up."""
        self._other_answered = threading.Semaphore(0)
        # The translator looks for its models while Whisper loads.
        device = choose_device(settings)
        self.translation = TranslationService(settings, device, emit, self._routes_changed)
        self.model = load_speech_model(settings, device, timed=not (capacity and settings.speech_model))
        if self.model.device.name != device.name:
            self.translation.stop()
            self.translation = TranslationService(settings, self.model.device, emit, self._routes_changed)
        self._interpreter = Interpreter(self.model)
        self.translation.interpret = self._interpreter.translate
        remember(self.model.device, settings)
        self.transcription = TranscriptionJobs(settings, self.model.device.for_recordings, emit)
        self.halls: Halls = Halls(
            Lanes(self.model, settings), lambda event: self._receive(self.halls, event), clock
        )
        self.measured = Capacity(capacity or self.model.capacity, self.model.device.name)

    @property
    def capacity(self) -> int:
        return self._settings.max_halls or self.measured.halls

    def run(self, inbox: Inbox) -> None:
        """Announce `Ready`, then serve until None arrives."""
        others = self._start_others()
        model, routes = self.model, self.translation.routes()
        with self._lock:
            ready = bus.Ready(model.name, model.device.name, model.whisper.languages, routes, 0)
            self._announced = self._with_room(replace(ready, note=model.device.note))
            self._emit(self._announced)
        try:
            serve(inbox, self.handle, self._turn)
        finally:
            for other in others:
                other.stop()
            self.translation.stop()
            self.transcription.stop()

    def handle(self, command: bus.Command) -> None:
        if isinstance(command, bus.Translate):
            self.translation.submit(command)
        elif isinstance(command, bus.Transcribe):
            self.transcription.submit(command)
        elif isinstance(command, bus.Prefetch):
            self.translation.prefetch(command.pairs)
        elif isinstance(command, bus.Cancel):
            self.transcription.cancel(command.name)
            self._drop(command.name)
        elif isinstance(command, bus.Open):
            self._open(command)
        elif place := self._places.get(command.stream):
            if isinstance(command, bus.Configure):
                self.translation.configure(command.stream, command.options)
            self._interpreter.follow(command)
            place.send(command)

    def step(self) -> bool:
        """In place of `run`, for a simulated clock: a pass for each due stream. False if none was."""
        self._put_speech_first()
        return self.halls.step()

    def _turn(self, wake: Callable[[], None]) -> None:
        self._put_speech_first()
        self.halls.turn(wake)
        self._announce()

    def _put_speech_first(self) -> None:
        with self._lock:
            elsewhere = any(work.passes for place, work in self._work.items() if place is not self.halls)
        busy = not self.measured.has_spare(len(self._places)) and (elsewhere or self.halls.have_work)
        self.transcription.give_way(busy, self._clock())
        self.translation.has_spare = not self._behind and len(self._places) <= max(1, self.capacity // 2)

    def _start_others(self) -> list[EmbeddedBus]:
        """Waits for them, or all halls would come to this process after a restart."""
        device = self.model.device
        settings = self._settings.model_copy(update={"device": device.name, "speech_model": self.model.name})
        count = settings.speech_processes or device.speech_processes
        others = [EmbeddedBus(settings, role="speech") for _ in range(count - 1)]
        for other in others:
            other.start(partial(self._receive, other))
        for _ in others:
            self._other_answered.acquire(timeout=LONGEST_START_S)
        return others

    def _open(self, command: bus.Open) -> None:
        self._drop(command.stream)
        if len(self._places) >= self.capacity:
            reason = (
                f"The engine is full: with {self.model.name} it carries {self.capacity} at once, "
                "and another lecture would delay those that are running."
            )
            self._emit(bus.Failed(command.stream, reason, full=True))
            return
        self.translation.configure(command.stream, command.options)
        self._interpreter.follow(command)
        with self._lock:
            loads = Counter(self._places.values())
            other = min(self._others, key=loads.__getitem__, default=None)
            is_better = other and math.floor(loads[other] * OWN_SHARE) < loads[self.halls]
            place = self._places[command.stream] = other if other and is_better else self.halls
        place.send(command)

    def _drop(self, name: str) -> None:
        with self._lock:
            place = self._places.pop(name, None)
        if place:
            place.send(bus.Cancel(name))
        self._forget(name)

    def _forget(self, name: str) -> None:
        self.translation.cancel(name)
        self._interpreter.forget(name)
        self._behind.discard(name)

    def _closed(self, event: bus.Closed) -> None:
        self._interpreter.forget(event.stream)
        self._behind.discard(event.stream)
        self._emit(event)

    def _receive(self, place: Place, event: bus.Event) -> None:
        with self._lock:
            if isinstance(event, bus.Worked):
                self._work[place] = event
                if place is self.halls:
                    self.measured.note(
                        self._work.values(), len(self._places), self.translation.take_batch_s()
                    )
            elif isinstance(event, bus.Alive):
                self._emit(event)
            elif isinstance(place, EmbeddedBus) and isinstance(event, bus.Ready):
                self._others.append(place)
                self._other_answered.release()
            elif isinstance(event, bus.Unavailable):
                log.warning("One of the speech processes is missing. %s", event.reason)
                self._lose(place)
                self._other_answered.release()
            elif self._places.get(name_of(event)) is place:
                self._pass_on(event)

    def _pass_on(self, event: bus.Event) -> None:
        if isinstance(event, bus.Closed):
            del self._places[event.stream]
            self.translation.close(event.stream, partial(self._closed, event))
            return
        self._emit(event)
        if isinstance(event, bus.Captioned):
            self.translation.update(event.stream, event.caption)
        elif isinstance(event, bus.Failed):
            del self._places[event.name]
            self._forget(event.name)
        elif isinstance(event, bus.Progress):
            (self._behind.discard if event.pace == "live" else self._behind.add)(event.stream)

    def _lose(self, place: Place) -> None:
        self._others = [other for other in self._others if other is not place]
        self._work.pop(place, None)
        for name in [name for name, its in self._places.items() if its is place]:
            del self._places[name]
            self._forget(name)
            self._emit(bus.Interrupted(name))

    def _with_room(self, ready: bus.Ready) -> bus.Ready:
        # A second hearing by the same small model gains too little to change text under a reader's eyes.
        better = self._settings.model_for_recordings
        gains = better == BEST_SPEECH_MODEL or better != self.model.name
        spare = self.measured.has_spare(max(1, len(self._places)))
        return replace(ready, capacity=self.capacity, revises=gains and spare)

    def _routes_changed(self) -> None:
        if self._announced:
            self._announce(self.translation.routes())

    def _announce(self, routes: tuple[bus.RouteInfo, ...] | None = None) -> None:
        with self._lock:
            if before := self._announced:
                ready = self._with_room(before if routes is None else replace(before, routes=routes))
                if ready != before:
                    self._announced = ready
                    self._emit(replace(ready, first=False))
