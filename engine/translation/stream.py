"""One lecture's lines on their way into its readers' languages. No model, no thread, no clock."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from msgspec.structs import replace as replace_field

from engine.bus.messages import Captioned, Event, StreamOptions, TranslationFailed
from engine.caption import Caption
from engine.errors import AudimaxError
from engine.glossary import TermFinder
from engine.translation import revisions
from engine.translation.incremental import LiveLine
from engine.translation.library import Route
from engine.translation.pipeline import Task
from engine.translation.route_cache import Pair
from engine.translation.translator import Context, Hypothesis, Translator

LINES_AT_ONCE = 8
LEAST_CONTEXT, MOST_CONTEXT = 3, 8
"""Sentences. They are dropped several at a time, since each drop voids a server's prefix cache."""


@dataclass(frozen=True)
class Work:
    stream: "Stream"
    line: LiveLine
    source: Caption
    task: Task

    @property
    def translator(self) -> Translator:
        return self.task.route[-1][1]

    @property
    def complete(self) -> bool:
        return self.task.request.complete

    @property
    def served_at(self) -> float:
        return self.stream.served_at.get(self.line.target, 0.0)


class Stream:
    def __init__(self, name: str, options: StreamOptions, emit: Callable[[Event], None]) -> None:
        self.name, self.options, self._emit = name, options, emit
        self.lines: dict[tuple[int, str], LiveLine] = {}
        self.served_at: dict[str, float] = {}
        self.to_revise = revisions.Waiting()
        self.done: Callable[[], None] | None = None
        """Set once it is closing."""
        self.closed_at = float("inf")
        self._open_line: Caption | None = None
        self._context: dict[Pair, Context] = {}
        self._finders: dict[str, TermFinder] = {}
        self._reported: dict[str, str] = {}

    def finder(self, lang: str) -> TermFinder:
        if lang not in self._finders:
            self._finders[lang] = TermFinder(self.options.glossary, lang)
        return self._finders[lang]

    def pairs(self) -> set[Pair]:
        read = {(self.options.lang, target) for target in self.options.targets if target != self.options.lang}
        return read | {(line.source.lang, line.target) for line in self.lines.values()}

    def configure(self, options: StreamOptions) -> None:
        if options.glossary != self.options.glossary:
            self._finders.clear()
        self.options = options
        self._reported = {lang: why for lang, why in self._reported.items() if lang in options.targets}
        if self._open_line:
            self.update(self._open_line)

    def update(self, caption: Caption) -> None:
        self._open_line = None if caption.final else caption
        for target in set(self.options.targets) - {caption.lang}:
            if (caption.id, target) not in self.lines:
                self.lines[caption.id, target] = LiveLine(caption, target)
        for (line_id, _), line in self.lines.items():
            if line_id == caption.id:
                line.source = caption

    def close(self, done: Callable[[], None], now: float) -> None:
        self.done, self.closed_at = done, now
        for line in self.lines.values():
            line.source = replace_field(line.source, final=True, stable=len(line.source.text))

    def due(self, route_of: Callable[[Pair], Route | AudimaxError | None]) -> list[Work]:
        """Its oldest unfinished lines, and its open line, which readers wait for most."""
        work: list[Work] = []
        waiting: dict[str, int] = {}
        for key, line in list(self.lines.items()):
            pair = line.source.lang, line.target
            read = line.target in self.options.targets
            waiting[line.target] = waiting.get(line.target, 0) + 1
            turn = waiting[line.target] <= LINES_AT_ONCE if line.source.final else read
            if not (read or line.sent or line.source.final):
                del self.lines[key]
            elif isinstance(route := route_of(pair), AudimaxError):
                self._give_up(line, str(route))
            elif route and turn and (request := line.request(route[-1][1].continues)):
                request = replace(request, context=self._context.get(pair, ()))
                work.append(Work(self, line, line.source, Task(request, route, self.finder(pair[0]))))
        return work

    def deliver(self, item: Work, hypotheses: list[Hypothesis], now: float) -> None:
        line, request = item.line, item.task.request
        if self.lines.get((item.source.id, line.target)) is not line:  # given up while a server worked on it
            return
        self._reported.pop(line.target, None)
        self.served_at[line.target] = now
        if caption := line.accept(item.source, hypotheses, item.translator.continues):
            self._emit(Captioned(self.name, caption))
        if request.complete and request.text:
            line.forced |= bool(request.prefix)
            earlier = self._context.get((request.source, request.target), ())
            earlier = earlier if len(earlier) < MOST_CONTEXT else earlier[1 - LEAST_CONTEXT :]
            self._context[request.source, request.target] = (*earlier, (request.text, hypotheses[0].text))
        if line.closed:
            del self.lines[item.source.id, line.target]
            if self.options.revise and caption and caption.text:
                context = tuple(each for each in request.context if each[0] not in item.source.text)
                self.to_revise.add(revisions.Finished(item.source, caption, line.forced, context, now))

    def _give_up(self, line: LiveLine, reason: str) -> None:
        if line.source.final:
            if caption := line.abandon():
                self._emit(Captioned(self.name, caption))
                self._reported.pop(line.target, None)  # the app takes a caption for a recovery
            del self.lines[line.source.id, line.target]
        if self._reported.get(line.target) != reason:
            self._reported[line.target] = reason
            self._emit(TranslationFailed(self.name, line.target, reason))
