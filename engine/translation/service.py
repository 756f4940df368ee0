"""Translates live lines and background jobs on a thread of its own. No call here waits for a model."""

import logging
import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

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
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation.errands import Errands
from engine.translation.jobs import Job
from engine.translation.library import Library, Route
from engine.translation.pipeline import translate
from engine.translation.revisions import Interpreter, Revision
from engine.translation.route_cache import Pair, RouteCache
from engine.translation.stream import Stream, Work
from engine.translation.translator import Hypothesis

log = logging.getLogger(__name__)

LARGE_BATCH = 12
CPU_SHARE, CPU_SHARE_A_HALL = 0.6, 0.125
"""The share of one core that open lines and jobs may take from speech, at least and for each hall that is
translated. Final lines never wait."""
JOB_PATIENCE_S = 2.0
"""A job gets a turn this often even when live lines never leave the model idle."""
LAST_REVISIONS_S = 2.0
"""A stream that closes waits no longer for them: its lecture may want to resume."""
LOOK_AGAIN_S = 0.1
JOB, REVISION = "job", "revision"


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
        self._errands = Errands(self._wake.set)
        self._streams: dict[str, Stream] = {}
        self._jobs: dict[str, Job] = {}
        self._revising: Stream | None = None
        self._rest_until = self._job_turn = 0.0
        self._batch_times: deque[float] = deque(maxlen=100)
        self._stopped = False
        self.has_spare = True
        """Whether speech leaves time for revisions."""
        self.interpret: Interpreter = lambda *_: None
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
        """Fetch, load and warm up a pair's best models, and keep them. Waits until that is done."""
        self._library.require_chosen()
        self._cache.pin((source, target))

    def prefetch(self, pairs: Collection[Pair]) -> None:
        self._library.prefetch(pairs)

    def configure(self, stream: str, options: StreamOptions) -> None:
        with self._lock:
            if stream not in self._streams:
                self._library.refresh()
                self._streams[stream] = Stream(stream, options, self._emit)
            self._streams[stream].configure(options)
        self._wake.set()

    def update(self, stream: str, caption: Caption) -> None:
        with self._lock:
            if stream in self._streams and caption.mark != "language":
                self._streams[stream].update(caption)
        self._wake.set()

    def close(self, stream: str, done: Callable[[], None]) -> None:
        with self._lock:
            if state := self._streams.get(stream):
                state.close(done, self._clock())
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
        self._errands.stop()

    def step(self) -> float | None:
        """Do one batch of what is due. Returns the seconds until more is, or None if nothing waits."""
        began = self._clock()
        self._errands.finish_ended()
        with self._lock:
            wanted = {pair for stream in self._streams.values() for pair in stream.pairs()}
            self._cache.keep(wanted | {job.pair for job in self._jobs.values()})
            due = [item for stream in self._streams.values() for item in stream.due(self._cache.route)]
            work = [item for item in due if not item.translator.remote]
            self._send([item for item in due if item.translator.remote])
            job = self._next_job()
            if not due:
                self._start_revision()
            translated = sum(bool(stream.options.targets) for stream in self._streams.values())
            self._release_closed()
        urgent = any(item.complete for item in work)
        if not (work or job):
            return LOOK_AGAIN_S if self._errands else None
        if not urgent and began < self._rest_until:
            return self._rest_until - began
        if job and not urgent and (not work or began > self._job_turn):
            self._finish_turn(*job, partial(job[0].advance, job[1], hurried=bool(self._streams)))
            self._job_turn = self._clock() + JOB_PATIENCE_S
        else:
            chosen = _chosen(work)
            self._deliver(chosen, self._clock(), partial(translate, [item.task for item in chosen]))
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
            for name, stream in self._streams.items():
                stream.lines.clear()
                for target in stream.options.targets:
                    self._emit(TranslationFailed(name, target, reason))
            while self._jobs:
                self._emit(Failed(self._jobs.popitem()[0], reason))

    def _send(self, work: list[Work]) -> None:
        """To a server, each line by itself. A whole sentence overtakes the request for its beginning."""
        for item in sorted(work, key=lambda item: (not item.complete, item.served_at)):
            is_sent = item.line in self._errands and (item.line.is_asked_whole or not item.complete)
            if not is_sent and (item.complete or len(self._errands) < item.translator.batch):
                item.line.is_asked_whole = item.complete
                deliver = partial(self._deliver, [item], self._clock())
                self._errands.start(item.line, partial(translate, [item.task]), deliver)

    def _deliver(self, work: list[Work], began: float, answers: Callable[[], list[list[Hypothesis]]]) -> None:
        try:
            results = answers()
        except Exception as error:  # whatever befalls a translator, the transcript goes on
            self._cache.failed([item.task.route for item in work], error)
            return
        with self._lock:
            if len(work) >= LARGE_BATCH:
                self._batch_times.append(self._clock() - began)
            for item, hypotheses in zip(work, results, strict=True):
                if self._streams.get(item.stream.name) is item.stream:
                    item.stream.deliver(item, hypotheses, self._clock())

    def _start_revision(self) -> None:
        """One at a time, and the streams take turns."""
        for stream in list(self._streams.values()) if self.has_spare and not self._revising else ():
            while lines := stream.to_revise.take(self._clock(), is_closing=bool(stream.done)):
                lang = lines[0].source.lang
                if isinstance(route := self._cache.route((lang, lines[0].shown.lang)), tuple):
                    work = partial(
                        Revision(stream.name, lines, route, stream.finder(lang)).captions, self.interpret
                    )
                    self._revising = self._streams[stream.name] = self._streams.pop(stream.name)
                    self._errands.start(REVISION, work, partial(self._finish_revision, stream))
                    return

    def _finish_revision(self, stream: Stream, captions: Callable[[], list[Caption]]) -> None:
        self._revising = None
        try:
            with self._lock:
                for caption in captions() if self._streams.get(stream.name) is stream else ():
                    self._emit(Captioned(stream.name, caption))
        except Exception as error:  # the first translation stands
            log.warning("A line was not translated a second time (%s).", type(error).__name__)

    def _release_closed(self) -> None:
        for name, stream in list(self._streams.items()):
            revises = self._revising is stream or (self._revising and stream.to_revise)
            waits = revises and self._clock() < stream.closed_at + LAST_REVISIONS_S
            if stream.done and not (stream.lines or waits):
                del self._streams[name]
                stream.done()

    def _next_job(self) -> tuple[Job, Route] | None:
        """For a model of this machine. One for a server is sent off."""
        for name, job in list(self._jobs.items()):
            route = self._cache.route(job.pair)
            if isinstance(route, AudimaxError):
                del self._jobs[name]
                self._emit(Failed(name, str(route)))
            elif not route or job.is_away:
                continue
            elif not route[-1][1].remote:
                return job, route
            elif JOB not in self._errands:
                job.is_away, work = True, partial(job.advance, route, hurried=bool(self._streams))
                self._errands.start(JOB, work, partial(self._finish_turn, job, route))
        return None

    def _finish_turn(self, job: Job, route: Route, advance: Callable[[], None]) -> None:
        job.is_away = False
        try:
            advance()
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


def _chosen(work: list[Work]) -> list[Work]:
    """All complete sentences, and as many open ones as their model takes along, the longest unserved first.

    So under load, open lines are updated less often, and final ones come no later.
    """
    chosen = [item for item in work if item.complete]
    counts = Counter(item.translator for item in chosen)
    for item in sorted(work, key=lambda item: item.served_at):
        if not item.complete and counts[item.translator] < item.translator.batch:
            counts[item.translator] += 1
            chosen.append(item)
    if len(chosen) == len(work) or any(item.complete for item in chosen):
        return chosen
    return [
        replace(item, task=replace(item.task, request=replace(item.task.request, hurried=True)))
        for item in chosen
    ]
