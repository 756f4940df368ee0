"""The streams that share one process's speech model, and whose turn it is."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from engine.bus import messages as bus
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError
from engine.lanes import Lanes
from engine.pacing import GIVE_UP_AFTER_S, Pacer
from engine.speech.stream import SpeechStream
from engine.speech.whisper import Hearing, Request, Whisper

PROGRESS_EVERY = SAMPLE_RATE // 2
KEPT_WHEN_GIVING_UP_S = 3.0
PRIORITY_WEIGHT = 2.0
STRAGGLER_S = 0.5
SPEAKING_S = 2.0
"""A hall counts as speaking for so long after its last pass."""
WORKED_EVERY_S = 5.0
ALIVE_EVERY_S = 0.25
LONGEST_PASS_S = 60.0

StreamCommand = bus.Open | bus.Audio | bus.Configure | bus.Close | bus.Cancel


@dataclass
class _Stream:
    name: str
    options: bus.StreamOptions
    speech: SpeechStream
    pacer: Pacer = field(default_factory=Pacer)
    served_at: float = float("-inf")
    in_pass: bool = False
    reported: int = 0
    closing: bool = False
    backlog_s: float = 0.0
    """Speech that was waiting before the last pass."""
    heard_lang: str | None = None
    """The last `LanguageHeard`. When the app repeats it, that is no order to change."""

    def due(self, now: float) -> bool:
        """Less than a step will do if the rest does not come, as when the hall's network drops."""
        step_s = self.pacer.level.step_s
        waited_s = self.speech.backlog.waited_s(now)
        return not self.in_pass and (self.speech.due(step_s) or waited_s > step_s + STRAGGLER_S)


@dataclass
class _Batch:
    whisper: Whisper
    streams: list[_Stream]
    requests: list[Request]
    began: float


class Halls:
    """All methods belong to one thread. Only the passes run beside it, and no hall waits for another's."""

    def __init__(
        self, lanes: Lanes, emit: Callable[[bus.Event], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._lanes, self._emit, self._clock = lanes, emit, clock
        self._streams: dict[str, _Stream] = {}
        self._threads = ThreadPoolExecutor(lanes.most, "pass")
        self._running: dict[Future[list[Hearing]], _Batch] = {}
        self._alive_at = self._worked_at = self._counted_at = clock()
        self._cpu_s = time.process_time()
        self._passes, self._lane_s, self._busy_s = 0, 0.0, 0.0

    def heard(self, name: str) -> int:
        """The offset up to which a stream has been listened to. Any thread may ask."""
        stream = self._streams.get(name)
        return stream.reported if stream else 0

    @property
    def have_work(self) -> bool:
        now = self._clock()
        return bool(self._running) or any(stream.due(now) for stream in self._streams.values())

    def send(self, command: StreamCommand) -> None:
        if isinstance(command, bus.Cancel):
            self._streams.pop(command.name, None)
            return
        try:
            if isinstance(command, bus.Open):
                self._open(command)
            elif stream := self._streams.get(command.stream):
                self._handle_for(stream, command, self._clock())
        except AudimaxError as error:
            self._streams.pop(command.stream, None)
            self._emit(bus.Failed(command.stream, str(error)))

    def step(self) -> bool:
        """In place of `turn`, for a simulated clock: a pass for each due stream. False if none was."""
        due = self._due()
        for batch in self._batches(due, self._speaking()):
            self._finish(batch, batch.whisper.hear(batch.requests))
        return bool(due)

    def turn(self, wake: Callable[[], None]) -> None:
        """Use the passes that have ended, and fill the free lanes. `wake` is called when another ends."""
        self._count()
        for future in [each for each in self._running if each.done()]:
            self._finish(self._running.pop(future), future.result())
        while len(self._running) < self._lanes.most and (due := self._due()):
            speaking = self._speaking()
            if len(self._running) >= (lanes := self._lanes.count(speaking)):
                break
            size = min(-(-speaking // lanes), self._lanes.largest_batch)
            for batch in self._batches(due[:size], speaking):
                future = self._threads.submit(batch.whisper.hear, batch.requests)
                self._running[future] = batch
                future.add_done_callback(lambda _: wake())
        self._show_life()

    def _open(self, command: bus.Open) -> None:
        whisper, options = self._lanes.model.whisper, command.options
        whisper.require(options.lang)
        speech = SpeechStream(
            options.lang,
            whisper.tokenize,
            command.offset,
            command.first_line,
            command.context,
            options.glossary,
            options.expected,
        )
        self._streams[command.stream] = _Stream(command.stream, options, speech, reported=command.offset)
        self._lanes.expect(len(self._streams))

    def _handle_for(
        self, stream: _Stream, command: bus.Audio | bus.Configure | bus.Close, now: float
    ) -> None:
        backlog = stream.speech.backlog
        if isinstance(command, bus.Audio):
            backlog.feed(command.offset, command.pcm, now)
            if not (backlog or stream.in_pass):
                self._report(stream)
        elif isinstance(command, bus.Configure):
            lang = command.options.lang
            if lang not in (stream.options.lang, stream.heard_lang):
                self._lanes.model.whisper.require(lang)
                backlog.switch(lang, now)
                stream.heard_lang = None
            stream.speech.follower.expected |= {lang, *command.options.expected}
            if command.options.glossary != stream.options.glossary:
                stream.speech.set_glossary(command.options.glossary)
            stream.options = command.options
        else:
            backlog.flush(now)
            stream.closing = True

    def _due(self) -> list[_Stream]:
        """Who has waited longest first, so that none can starve another."""
        now = self._clock()
        due = [stream for stream in self._streams.values() if stream.due(now)]
        return sorted(due, key=lambda stream: stream.served_at - STRAGGLER_S * stream.options.priority)

    def _speaking(self) -> int:
        now = self._clock()
        return sum(s.in_pass or s.served_at > now - SPEAKING_S or s.due(now) for s in self._streams.values())

    def _batches(self, streams: list[_Stream], speaking: int) -> list[_Batch]:
        """A search is slower than a quick pass, so they go apart."""
        now = self._clock()
        waits = (s.speech.backlog.waited_s(now) for s in self._streams.values() if s.options.priority)
        pressure_s = PRIORITY_WEIGHT * max(waits, default=0.0)
        alike: dict[tuple[Whisper, int], list[tuple[_Stream, Request]]] = defaultdict(list)
        for stream in streams:
            self._pace(stream, 0.0 if stream.options.priority else pressure_s)
            if request := stream.speech.request():
                stream.in_pass = True
                whisper = self._lanes.whisper(speaking, stream.pacer.level.pace == "smaller_model")
                alike[whisper, request.width].append((stream, request))
            else:
                self._apply(stream, None)
        return [
            _Batch(whisper, [stream for stream, _ in asked], [request for _, request in asked], now)
            for (whisper, _), asked in alike.items()
        ]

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

    def _finish(self, batch: _Batch, hearings: list[Hearing]) -> None:
        self._passes += len(hearings)
        for stream, hearing in zip(batch.streams, hearings, strict=True):
            stream.in_pass = False
            if self._streams.get(stream.name) is stream:  # else it was cancelled meanwhile
                self._apply(stream, hearing)

    def _apply(self, stream: _Stream, hearing: Hearing | None) -> None:
        captions = stream.speech.apply(hearing, stream.pacer.level.tentative)
        for caption in captions:
            self._emit(bus.Captioned(stream.name, caption))
        if lang := stream.speech.follower.take_news():
            stream.heard_lang = lang
            self._emit(bus.LanguageHeard(stream.name, lang))
        ended = stream.closing or any(caption.final for caption in captions)
        self._report(stream, at_once=stream.speech.idle and ended)
        if stream.closing and stream.speech.idle:
            del self._streams[stream.name]
            self._emit(bus.Closed(stream.name))

    def _report(self, stream: _Stream, at_once: bool = False) -> None:
        backlog = stream.speech.backlog
        heard = backlog.first_offset if backlog else backlog.received
        if at_once or heard - stream.reported >= PROGRESS_EVERY:
            stream.reported = heard
            if not backlog:
                stream.pacer.observe(0.0, self._clock())
            self._emit(bus.Progress(stream.name, heard, stream.speech.settled, stream.pacer.level.pace))

    def _count(self) -> None:
        now = self._clock()
        self._lane_s += (now - self._counted_at) * len(self._running)
        self._busy_s += (now - self._counted_at) * bool(self._running)
        self._counted_at = now
        if now - self._worked_at >= WORKED_EVERY_S:
            before_s, self._cpu_s = self._cpu_s, time.process_time()
            work_s = self._lanes.work_s(self._cpu_s - before_s, self._lane_s, self._busy_s)
            self._emit(bus.Worked(self._passes, work_s, now - self._worked_at))
            self._worked_at, self._passes, self._lane_s, self._busy_s = now, 0, 0.0, 0.0

    def _show_life(self) -> None:
        """Not during a long pass: the bus then looks whether this process still works."""
        now = self._clock()
        longest_s = max((now - batch.began for batch in self._running.values()), default=0.0)
        if longest_s > LONGEST_PASS_S:
            raise AudimaxError("A pass of the speech model does not end.")
        if longest_s < ALIVE_EVERY_S <= 2 * (now - self._alive_at):
            self._alive_at = now
            self._emit(bus.Alive())
