"""Many workers as one: which of them takes a stream or job, and what becomes of it when they go.

No socket, thread or clock.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from engine.bus import WorkerInfo
from engine.bus import messages as m
from engine.bus.names import Beginning, Ending, name_of, renamed
from engine.languages import english_name


@dataclass(eq=False)
class _Worker:
    address: str
    ready: m.Ready
    pairs: set[tuple[str, str]] = field(default_factory=set)
    streams: set[str] = field(default_factory=set)
    jobs: set[str] = field(default_factory=set)

    @property
    def has_room(self) -> bool:
        return len(self.streams) < self.ready.capacity

    def targets(self, options: m.StreamOptions) -> tuple[str, ...]:
        return tuple(target for target in options.targets if (options.lang, target) in self.pairs)

    def fitness(self, options: m.StreamOptions) -> int:
        return 1 + len(self.targets(options)) if options.lang in self.ready.spoken_languages else 0


@dataclass(eq=False)
class _Task:
    worker: _Worker
    ticket: str
    """Its name at the worker. A new one each time, so that answers from an earlier try are not believed."""
    priority: bool = False
    to_redo: m.Translate | None = None


class Fleet:
    def __init__(self, post: Callable[[str, m.Command], None], tell: Callable[[m.Event], None]) -> None:
        """`post` sends to a worker's address, and `tell` to the app. Neither may call back."""
        self._post, self._tell = post, tell
        self._workers: dict[str, _Worker] = {}
        self._tasks: dict[str, _Task] = {}
        self._numbers = itertools.count()
        self._prefetch: m.Prefetch | None = None

    def __contains__(self, address: str) -> bool:
        return address in self._workers

    def workers(self) -> list[WorkerInfo]:
        return [
            WorkerInfo.of(name_in(worker.address), worker.ready, len(worker.streams))
            for worker in self._workers.values()
        ]

    def worker_of(self, name: str) -> tuple[str, m.Ready] | None:
        task = self._tasks.get(name)
        return (name_in(task.worker.address), task.worker.ready) if task else None

    def announce(self, address: str, ready: m.Ready) -> None:
        first = not self._workers
        if self._prefetch and address not in self._workers:
            self._post(address, self._prefetch)
        worker = self._workers.setdefault(address, _Worker(address, ready))
        worker.ready, worker.pairs = ready, {(route.source, route.target) for route in ready.routes}
        self._tell(self._sum(first))

    def lose(self, addresses: list[str], reason: str) -> None:
        gone = [self._workers.pop(address) for address in addresses]
        orphans = {name: self._tasks.pop(name) for each in gone for name in (*each.streams, *each.jobs)}
        self._tell(self._sum(first=False) if self._workers else m.Unavailable(reason))
        for name, task in sorted(orphans.items(), key=lambda item: not item[1].priority):
            if name in task.worker.streams:
                if self._workers:
                    self._tell(m.Interrupted(name))
            elif task.to_redo and self._workers:
                self._begin(task.to_redo, redo=False)  # only once: it may be what ended its worker
            else:
                self._tell(m.Failed(name, reason))

    def command(self, command: m.Command) -> None:
        name = name_of(command)
        if isinstance(command, m.Prefetch):
            self._prefetch = command
            for address in self._workers:
                self._post(address, command)
        elif isinstance(command, Beginning | m.Cancel):
            self._cancel(name)
            if self._workers and not isinstance(command, m.Cancel):
                self._begin(command)
        elif task := self._tasks.get(name):
            if isinstance(command, m.Configure) and self._better_elsewhere(task.worker, command.options):
                self._cancel(name)
                self._tell(m.Interrupted(name))
            else:
                self._send(task, command)

    def answer(self, event: m.Event) -> None:
        ticket = name_of(event)
        name = ticket.rpartition("#")[0]
        if (task := self._tasks.get(name)) and task.ticket == ticket:
            if isinstance(event, Ending):
                self._forget(name)
            self._tell(renamed(event, name))

    def _begin(self, command: Beginning, redo: bool = True) -> None:
        name, worker = name_of(command), self._choose(command)
        if isinstance(worker, m.Failed):
            self._tell(worker)
            return
        task = self._tasks[name] = _Task(worker, f"{name}#{next(self._numbers)}")
        task.priority = isinstance(command, m.Open) and command.options.priority
        task.to_redo = command if redo and isinstance(command, m.Translate) else None
        (worker.streams if isinstance(command, m.Open) else worker.jobs).add(name)
        self._send(task, command)

    def _choose(self, command: Beginning) -> _Worker | m.Failed:
        name, workers = name_of(command), self._workers.values()
        if isinstance(command, m.Translate):
            able = [worker for worker in workers if (command.source, command.target) in worker.pairs]
            lack = f"No worker translates {english_name(command.source)} to {english_name(command.target)}."
            return min(able, key=lambda w: len(w.jobs) + len(w.streams), default=m.Failed(name, lack))
        lang = command.options.lang if isinstance(command, m.Open) else command.lang
        able = [worker for worker in workers if lang in worker.ready.spoken_languages]
        if not able:
            return m.Failed(name, f"No worker's speech model knows {english_name(lang)}.")
        if isinstance(command, m.Transcribe):  # without room to spare, it stands still beside a hall
            return min(able, key=lambda w: (0 if w.ready.revises else len(w.streams), len(w.jobs)))
        options = command.options
        lack = (
            f"The workers are full: those that know {english_name(lang)} carry "
            f"{sum(worker.ready.capacity for worker in able)} at once, "
            "and another lecture would delay those that are running."
        )
        return min(
            (worker for worker in able if worker.has_room),
            key=lambda worker: (-worker.fitness(options), (len(worker.streams) + 1) / worker.ready.capacity),
            default=m.Failed(name, lack, full=True),
        )

    def _better_elsewhere(self, worker: _Worker, options: m.StreamOptions) -> bool:
        fitness = worker.fitness(options)
        return any(other.has_room and other.fitness(options) > fitness for other in self._workers.values())

    def _send(self, task: _Task, command: m.Command) -> None:
        if isinstance(command, m.Open | m.Configure):
            # The app has the other languages' lines translated as jobs, which go to other workers.
            options = replace(command.options, targets=task.worker.targets(command.options))
            command = replace(command, options=options)
        self._post(task.worker.address, renamed(command, task.ticket))

    def _cancel(self, name: str) -> None:
        if task := self._tasks.get(name):
            self._send(task, m.Cancel(name))
            self._forget(name)

    def _forget(self, name: str) -> None:
        worker = self._tasks.pop(name).worker
        worker.streams.discard(name)
        worker.jobs.discard(name)

    def _sum(self, first: bool) -> m.Ready:
        all_ready = [worker.ready for worker in self._workers.values()]
        # Any worker may get a lecture, so the least that one of them can do for a pair is what is promised.
        offered = (route for ready in all_ready for route in ready.routes)
        by_fault = sorted(offered, key=lambda route: (route.fetched is not None, route.weak))
        routes = {(route.source, route.target): route for route in by_fault}
        return m.Ready(
            ", ".join(sorted({ready.speech_model for ready in all_ready})),
            ", ".join(sorted({ready.device for ready in all_ready})),
            tuple(dict.fromkeys(lang for ready in all_ready for lang in ready.spoken_languages)),
            tuple(routes.values()),
            sum(ready.capacity for ready in all_ready),
            first,
            any(ready.revises for ready in all_ready),
        )


def name_in(address: str) -> str:
    """An address is a worker's name, a slash, and a token that is new each time that it joins."""
    return address.rpartition("/")[0]
