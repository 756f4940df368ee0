"""Schedules and batches the streams that share one copy of the models."""

import logging
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from engine.bus import messages as bus
from engine.caption import SAMPLE_RATE, Caption
from engine.errors import AudimaxError
from engine.models.device import choose_device
from engine.pacing import GIVE_UP_AFTER_S, Pacer
from engine.settings import EngineSettings
from engine.speech.loading import load, load_speech_model
from engine.speech.stream import SpeechStream
from engine.speech.whisper import Hearing, Request, Whisper
from engine.transcription.jobs import TranscriptionJobs
from engine.translation.service import TranslationService

log = logging.getLogger(__name__)

ALIVE_EVERY_S = 0.25
PROGRESS_EVERY = SAMPLE_RATE // 2
KEPT_WHEN_GIVING_UP_S = 3.0
PRIORITY_WEIGHT = 2.0
STRAGGLER_S = 0.5


@dataclass
class _Stream:
    name: str
    options: bus.StreamOptions
    speech: SpeechStream
    pacer: Pacer = field(default_factory=Pacer)
    served_at: float = 0.0
    reported: int = 0
    closing: bool = False
    backlog_s: float = 0.0
    """Speech that was waiting before the last pass."""
    heard_lang: str | None = None
    """The last `LanguageHeard`. When the app repeats it, that is no order to change."""

    def due(self, now: float) -> bool:
        """Less than a step will do if the rest does not come, as when the hall's network drops."""
        step_s = self.pacer.level.step_s
        return self.speech.due(step_s) or self.speech.backlog.waited_s(now) > step_s + STRAGGLER_S


class Worker:
    """`handle` and `step` belong to one thread. `emit` is also called from those of its jobs."""

    def __init__(
        self,
        settings: EngineSettings,
        emit: Callable[[bus.Event], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings, self._emit, self._clock = settings, emit, clock
        self._streams: dict[str, _Stream] = {}
        self._announced = False
        self._smaller: Whisper | None = None
        self._smaller_wanted = False
        # The translator looks for its models while Whisper loads.
        device = choose_device(settings)
        self.translation = TranslationService(settings, device, emit, self._routes_changed)
        self.model = load_speech_model(settings, device)
        if self.model.device.name != device.name:
            self.translation.stop()
            self.translation = TranslationService(settings, self.model.device, emit, self._routes_changed)
        self.transcription = TranscriptionJobs(settings, self.model.device, emit)
        self.capacity = settings.max_halls or self.model.capacity

    def run(self, inbox: "queue.Queue[bus.Command | None]") -> None:
        """Announce `Ready`, then serve until None arrives."""
        self._emit(self._ready())
        self._announced = True
        busy, looked_at = False, self._clock()
        while True:
            self._emit(bus.Alive())
            try:
                commands = [inbox.get(block=not busy, timeout=ALIVE_EVERY_S)]
            except queue.Empty:
                commands = []
            commands += [inbox.get() for _ in range(inbox.qsize())]
            # What came during a round has waited since it began, and that is how overload shows.
            arrived, looked_at = (looked_at if busy else self._clock()), self._clock()
            for command in commands:
                if command is None:
                    self.translation.stop()
                    self.transcription.stop()
                    return
                self.handle(command, arrived)
            busy = self.step()

    def heard(self, name: str) -> int:
        """The offset up to which a stream has been listened to. Any thread may ask."""
        stream = self._streams.get(name)
        return stream.reported if stream else 0

    def handle(self, command: bus.Command, arrived: float | None = None) -> None:
        if isinstance(command, bus.Translate):
            self.translation.submit(command)
        elif isinstance(command, bus.Transcribe):
            self.transcription.submit(command)
        elif isinstance(command, bus.Cancel):
            self.transcription.cancel(command.name)
            self._drop(command.name)
        else:
            try:
                if isinstance(command, bus.Open):
                    self._open(command)
                elif stream := self._streams.get(command.stream):
                    self._handle_for(stream, command, self._clock() if arrived is None else arrived)
            except AudimaxError as error:
                self._fail(command.stream, str(error))

    def step(self) -> bool:
        """One pass for the streams whose turn it is. False if none was due."""
        now = self._clock()
        due = [stream for stream in self._streams.values() if stream.due(now)]
        self.transcription.give_way(bool(due), now)
        due.sort(key=lambda stream: (not stream.options.priority, stream.served_at))
        # Each due stream gets one pass a round, so none can starve another.
        waiting: dict[Whisper, list[tuple[_Stream, Request]]] = defaultdict(list)
        urgency_s = max((s.speech.backlog.waited_s(now) for s in due if s.options.priority), default=0.0)
        for stream in due:
            self._pace(stream, 0.0 if stream.options.priority else PRIORITY_WEIGHT * urgency_s)
            if request := stream.speech.request():
                waiting[self._whisper_for(stream)].append((stream, request))
            else:
                self._apply(stream, None)
        for whisper, asked in waiting.items():
            for rows, hearings in whisper.hear_all([request for _, request in asked]):
                for row, hearing in zip(rows, hearings, strict=True):
                    self._apply(asked[row][0], hearing)
                self._emit(bus.Alive())
        return bool(due)

    def _open(self, command: bus.Open) -> None:
        self._drop(command.stream)
        self.model.whisper.require(command.options.lang)
        if len(self._streams) >= self.capacity:
            raise AudimaxError(
                f"The engine is full: with {self.model.name} it carries {self.capacity} at once, "
                "and another lecture would delay those that are running."
            )
        speech = SpeechStream(
            command.options.lang,
            self.model.whisper.tokenize,
            command.offset,
            command.first_line,
            command.context,
            command.options.glossary,
            command.options.expected,
        )
        self._streams[command.stream] = _Stream(
            command.stream, command.options, speech, reported=command.offset
        )
        self.translation.configure(command.stream, command.options)

    def _handle_for(
        self, stream: _Stream, command: bus.Audio | bus.Configure | bus.Flush | bus.Close, now: float
    ) -> None:
        backlog = stream.speech.backlog
        if isinstance(command, bus.Audio):
            backlog.feed(command.offset, command.pcm, now)
            if not backlog:
                self._report(stream)
        elif isinstance(command, bus.Configure):
            lang = command.options.lang
            if lang not in (stream.options.lang, stream.heard_lang):
                self.model.whisper.require(lang)
                backlog.switch(lang, now)
                stream.heard_lang = None
            stream.speech.follower.expected |= {lang, *command.options.expected}
            if command.options.glossary != stream.options.glossary:
                stream.speech.set_glossary(command.options.glossary)
            stream.options = command.options
            self.translation.configure(stream.name, command.options)
        else:
            backlog.flush(now)
            stream.closing |= isinstance(command, bus.Close)

    def _pace(self, stream: _Stream, pressure_s: float) -> None:
        """`pressure_s` makes a stream economise for the sake of one with priority."""
        stream.served_at = now = self._clock()
        backlog = stream.speech.backlog
        waited_s = backlog.waited_s(now)
        stream.pacer.observe(max(waited_s, pressure_s), now)
        # A backlog that shrinks, such as audio sent after an outage, is worked off however old it is.
        if waited_s > GIVE_UP_AFTER_S and backlog.seconds >= stream.backlog_s:
            backlog.give_up(KEPT_WHEN_GIVING_UP_S, now)
        stream.backlog_s = backlog.seconds

    def _whisper_for(self, stream: _Stream) -> Whisper:
        if stream.pacer.level.pace != "smaller_model":
            return self.model.whisper
        if not self._smaller_wanted and self.model.smaller:
            self._smaller_wanted = True
            threading.Thread(target=self._load_smaller, args=(self.model.smaller,), daemon=True).start()
        return self._smaller or self.model.whisper

    def _load_smaller(self, name: str) -> None:
        log.warning("%s does not keep up; %s will stand in while that lasts.", self.model.name, name)
        try:
            self._smaller = load(name, self.model.device, self._settings).whisper
        except AudimaxError as error:
            log.warning("%s", error)

    def _apply(self, stream: _Stream, hearing: Hearing | None) -> None:
        captions: list[Caption] = stream.speech.apply(hearing, stream.pacer.level.tentative)
        for caption in captions:
            self._emit(bus.Captioned(stream.name, caption))
            self.translation.update(stream.name, caption)
        if lang := stream.speech.follower.take_news():
            stream.heard_lang = lang
            self._emit(bus.LanguageHeard(stream.name, lang))
        ended = stream.closing or any(caption.final for caption in captions)
        self._report(stream, at_once=stream.speech.idle and ended)
        if stream.closing and stream.speech.idle:
            del self._streams[stream.name]
            self.translation.close(stream.name, lambda: self._emit(bus.Closed(stream.name)))

    def _report(self, stream: _Stream, at_once: bool = False) -> None:
        backlog = stream.speech.backlog
        heard = backlog.first_offset if backlog else backlog.received
        if at_once or heard - stream.reported >= PROGRESS_EVERY:
            stream.reported = heard
            if not backlog:
                stream.pacer.observe(0.0, self._clock())
            self._emit(bus.Progress(stream.name, heard, stream.speech.settled, stream.pacer.level.pace))

    def _fail(self, name: str, reason: str) -> None:
        self._drop(name)
        self._emit(bus.Failed(name, reason))

    def _drop(self, name: str) -> None:
        self._streams.pop(name, None)
        self.translation.cancel(name)

    def _ready(self) -> bus.Ready:
        model = self.model
        routes = self.translation.routes()
        return bus.Ready(
            model.name, model.device.name, model.whisper.languages, routes, self.capacity, not self._announced
        )

    def _routes_changed(self) -> None:
        if self._announced:
            self._emit(self._ready())
