"""Translates live lines and background jobs on a thread of its own. No call here waits for a model."""

import logging
import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as replace_field

from engine.bus.messages import (
    Captioned,
    Event,
    Failed,
    RouteInfo,
    StreamOptions,
    Translate,
    Translated,
    TranslationFailed,
)
from engine.caption import Caption
from engine.errors import AudimaxError
from engine.glossary import TermFinder
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation.incremental import LiveLine
from engine.translation.jobs import Job
from engine.translation.library import Library, Route
from engine.translation.pipeline import Task, translate
from engine.translation.route_cache import Pair, RouteCache
from engine.translation.translator import Hypothesis

log = logging.getLogger(__name__)

LINES_AT_ONCE = 8
LARGE_BATCH = 12
CONTEXT_SENTENCES = 3
CPU_SHARE, CPU_SHARE_A_HALL = 0.4, 0.125
"""The share of one core that open lines and jobs may take from speech, at least and for each hall that is
translated. Final lines never wait."""
JOB_PATIENCE_S = 2.0
"""A job gets a turn this often even when live lines never leave the model idle."""


@dataclass
class _Stream:
    options: StreamOptions
    open_line: Caption | None = None
    lines: dict[tuple[int, str], LiveLine] = field(default_factory=dict)
    context: dict[Pair, deque[tuple[str, str]]] = field(default_factory=dict)
    finders: dict[str, TermFinder] = field(default_factory=dict)
    reported: dict[str, str] = field(default_factory=dict)
    served_at: dict[str, float] = field(default_factory=dict)
    done: Callable[[], None] | None = None

    def finder(self, lang: str) -> TermFinder:
        if lang not in self.finders:
            self.finders[lang] = TermFinder(self.options.glossary, lang)
        return self.finders[lang]

    def pairs(self) -> set[Pair]:
        read = {(self.options.lang, target) for target in self.options.targets if target != self.options.lang}
        return read | {(line.source.lang, line.target) for line in self.lines.values()}


@dataclass(frozen=True)
class _Work:
    name: str
    stream: _Stream
    line: LiveLine
    source: Caption
    task: Task


class TranslationService:
    """With `threaded=False` nothing happens until `step` is called, and `clock` may be a simulated one.

    `emit`, `routes_changed` and the callbacks of `close` are called from other threads.
    """

    def __init__(
        self,
        settings: EngineSettings,
        device: Device,
        emit: Callable[[Event], None],
        routes_changed: Callable[[], None] = lambda: None,
        *,
        threaded: bool = True,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._emit, self._clock = emit, clock
        self._share = CPU_SHARE if device.name == "cpu" else 1.0
        self._library = Library(settings, device, routes_changed)
        self._lock = threading.RLock()
        self._wake = threading.Event()
        self._cache = RouteCache(self._library, self._wake.set if threaded else None)
        self._streams: dict[str, _Stream] = {}
        self._jobs: dict[str, Job] = {}
        self._rest_until = self._job_turn = 0.0
        self._batch_times: deque[float] = deque(maxlen=100)
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="translation", daemon=True)
        if threaded:
            self._thread.start()

    def routes(self) -> tuple[RouteInfo, ...]:
        return self._library.routes()

    def take_batch_s(self) -> float:
        """What a large batch of live lines has usually taken since the last call."""
        with self._lock:
            usual = statistics.median(self._batch_times or [0.0])
            self._batch_times.clear()
            return usual

    def prepare(self, source: str, target: str) -> None:
        """Fetch, load and warm up a pair's models, and keep them. Waits until that is done."""
        self._library.require_chosen()
        self._cache.pin((source, target))

    def configure(self, stream: str, options: StreamOptions) -> None:
        with self._lock:
            if stream not in self._streams:
                self._library.refresh()
            state = self._streams.setdefault(stream, _Stream(options))
            if options.glossary != state.options.glossary:
                state.finders.clear()
            state.options = options
            state.reported = {lang: why for lang, why in state.reported.items() if lang in options.targets}
            if state.open_line:
                self.update(stream, state.open_line)
        self._wake.set()

    def update(self, stream: str, caption: Caption) -> None:
        with self._lock:
            if not (state := self._streams.get(stream)) or caption.mark == "language":
                return
            state.open_line = None if caption.final else caption
            for target in set(state.options.targets) - {caption.lang}:
                if (caption.id, target) not in state.lines:
                    state.lines[caption.id, target] = LiveLine(caption, target)
            for (line_id, _), line in state.lines.items():
                if line_id == caption.id:
                    line.source = caption
        self._wake.set()

    def close(self, stream: str, done: Callable[[], None]) -> None:
        with self._lock:
            if state := self._streams.get(stream):
                state.done = done
                for line in state.lines.values():
                    line.source = _as_final(line.source)
        self._wake.set()
        if not state:
            done()

    def submit(self, job: Translate) -> None:
        with self._lock:
            self._jobs[job.job] = Job(job)
        self._wake.set()

    def cancel(self, name: str) -> None:
        with self._lock:
            self._streams.pop(name, None)
            self._jobs.pop(name, None)
        self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self._library.stop()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()

    def step(self) -> float | None:
        """Do one batch of what is due. Returns the seconds until more is, or None if nothing waits."""
        began = self._clock()
        with self._lock:
            wanted = {pair for state in self._streams.values() for pair in state.pairs()}
            self._cache.keep(wanted | {job.pair for job in self._jobs.values()})
            work = [item for name, state in list(self._streams.items()) for item in self._due(name, state)]
            job = self._next_job()
            translated = sum(bool(state.options.targets) for state in self._streams.values())
            self._release_closed()
        urgent = any(item.task.request.complete for item in work)
        if not (work or job):
            return None
        if not urgent and began < self._rest_until:
            return self._rest_until - began
        if job and not urgent and (not work or began > self._job_turn):
            self._advance(*job)
            self._job_turn = self._clock() + JOB_PATIENCE_S
        else:
            self._translate(_chosen(work))
        if self._streams:
            self._rest_until = began + (self._clock() - began) / max(
                self._share, translated * CPU_SHARE_A_HALL
            )
        return 0.0

    def _run(self) -> None:
        while not self._stopped:
            self._wake.clear()
            try:
                self._wake.wait(self.step())
            except Exception as error:  # its message might quote a caption
                log.error("Translation failed (%s), and goes on with the next lines.", type(error).__name__)
                self._drop_work(f"The translator failed ({type(error).__name__}).")
                self._wake.wait(1)

    def _drop_work(self, reason: str) -> None:
        """Any of it may be the cause. The app asks again for the lines that it then lacks."""
        with self._lock:
            for name, state in self._streams.items():
                state.lines.clear()
                for target in state.options.targets:
                    self._emit(TranslationFailed(name, target, reason))
            while self._jobs:
                self._emit(Failed(self._jobs.popitem()[0], reason))

    def _due(self, name: str, state: _Stream) -> list[_Work]:
        """A stream's oldest unfinished lines, and its open line, which readers wait for most."""
        work: list[_Work] = []
        waiting: dict[str, int] = {}
        for key, line in list(state.lines.items()):
            pair = line.source.lang, line.target
            read = line.target in state.options.targets
            waiting[line.target] = waiting.get(line.target, 0) + 1
            turn = waiting[line.target] <= LINES_AT_ONCE if line.source.final else read
            if not (read or line.sent or line.source.final):
                del state.lines[key]
            elif isinstance(route := self._cache.route(pair), AudimaxError):
                self._give_up(name, state, line, str(route))
            elif route and turn and (request := line.request(_continues(route))):
                request = replace(request, context=tuple(state.context.get(pair, ())))
                work.append(
                    _Work(name, state, line, line.source, Task(request, route, state.finder(pair[0])))
                )
        return work

    def _translate(self, work: list[_Work]) -> None:
        began = self._clock()
        try:
            results = translate([item.task for item in work])
        except Exception as error:  # whatever befalls a translator, the transcript goes on
            self._cache.failed([item.task.route for item in work], error)
            return
        with self._lock:
            if len(work) >= LARGE_BATCH:
                self._batch_times.append(self._clock() - began)
            for item, hypotheses in zip(work, results, strict=True):
                if self._streams.get(item.name) is item.stream:
                    self._deliver(item, hypotheses)

    def _deliver(self, item: _Work, hypotheses: list[Hypothesis]) -> None:
        state, line, request = item.stream, item.line, item.task.request
        state.reported.pop(line.target, None)
        state.served_at[line.target] = self._clock()
        if caption := line.accept(item.source, hypotheses, _continues(item.task.route)):
            self._emit(Captioned(item.name, caption))
        if request.complete and request.text:
            context = state.context.setdefault(
                (request.source, request.target), deque(maxlen=CONTEXT_SENTENCES)
            )
            context.append((request.text, hypotheses[0].text))
        if line.closed:
            del state.lines[item.source.id, line.target]

    def _give_up(self, name: str, state: _Stream, line: LiveLine, reason: str) -> None:
        if line.source.final:
            if caption := line.abandon():
                self._emit(Captioned(name, caption))
                state.reported.pop(line.target, None)  # the app takes a caption for a recovery
            del state.lines[line.source.id, line.target]
        if state.reported.get(line.target) != reason:
            state.reported[line.target] = reason
            self._emit(TranslationFailed(name, line.target, reason))

    def _release_closed(self) -> None:
        for name, state in list(self._streams.items()):
            if state.done and not state.lines:
                del self._streams[name]
                state.done()

    def _next_job(self) -> tuple[Job, Route] | None:
        for name, job in list(self._jobs.items()):
            route = self._cache.route(job.pair)
            if isinstance(route, AudimaxError):
                del self._jobs[name]
                self._emit(Failed(name, str(route)))
            elif route:
                return job, route
        return None

    def _advance(self, job: Job, route: Route) -> None:
        try:
            job.advance(route, hurried=bool(self._streams))
        except Exception as error:
            self._cache.failed([route], error)
            return
        with self._lock:
            if self._jobs.get(job.name) is job:
                del self._jobs[job.name]
                if job.finished:
                    self._emit(Translated(job.name, job.translations()))
                else:
                    self._jobs[job.name] = job  # to the back, so that a long job holds up no short one


def _chosen(work: list[_Work]) -> list[_Work]:
    """All complete sentences, and as many open ones as their model takes along, the longest unserved first.

    So under load, open lines are updated less often, and final ones come no later.
    """
    chosen = [item for item in work if item.task.request.complete]
    counts = Counter(item.task.route[-1][1] for item in chosen)
    for item in sorted(work, key=lambda item: item.stream.served_at.get(item.line.target, 0.0)):
        translator = item.task.route[-1][1]
        if not item.task.request.complete and counts[translator] < translator.batch:
            counts[translator] += 1
            chosen.append(item)
    if len(chosen) == len(work) or any(item.task.request.complete for item in chosen):
        return chosen
    return [
        replace(item, task=replace(item.task, request=replace(item.task.request, hurried=True)))
        for item in chosen
    ]


def _continues(route: Route) -> bool:
    return route[-1][1].continues


def _as_final(caption: Caption) -> Caption:
    return replace_field(caption, final=True, stable=len(caption.text))
