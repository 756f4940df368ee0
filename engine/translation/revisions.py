"""A second translation of a finished sentence. The first had to keep the words that were on show."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from msgspec.structs import replace as replace_field

from engine.caption import Caption
from engine.glossary import TermFinder
from engine.passages import as_one, belong_together, runs_on, shared_out
from engine.translation.guard import Guard
from engine.translation.library import Route
from engine.translation.pipeline import Task, translate
from engine.translation.sentences import all_joined, sentences
from engine.translation.translator import Context, Request

LONGEST_WAIT_S = 45
"""Readers have moved on from older lines."""
PARTNER_PATIENCE_S = 25

Interpreter = Callable[[str, Caption, str, tuple[str, ...]], str | None]
"""Given a stream, a line, a language and the text's models: a better translation from the audio, if any."""


@dataclass(frozen=True)
class Finished:
    source: Caption
    shown: Caption
    forced: bool
    """Some of it was written before its sentence was known."""
    context: Context
    at: float


@dataclass(frozen=True)
class Revision:
    stream: str
    lines: list[Finished]
    route: Route
    finder: TermFinder

    def captions(self, interpret: Interpreter) -> list[Caption]:
        """Empty unless other words come out, with no more faults than those on show."""
        passage, target = [line.source for line in self.lines], self.lines[0].shown.lang
        whole = as_one(passage)
        request = Request(whole.lang, target, whole.text, context=self.lines[0].context)
        guard = Guard(request, self.finder, [translator for _, translator in self.route])
        shown = all_joined([line.shown.text for line in self.lines], target)
        text = interpret(self.stream, whole, target, tuple(leg.model for leg, _ in self.route))
        if not text or guard.faults(text) > guard.faults(shown):
            text = self._afresh(request) if len(passage) > 1 or self.lines[0].forced else shown
        if _wording(text) == _wording(shown) or guard.faults(text) > guard.faults(shown):
            return []
        return [replace_field(each, revision=1) for each in shared_out(passage, text, target)]

    def _afresh(self, request: Request) -> str:
        tasks = [
            Task(replace(request, text=each), self.route, self.finder) for each in sentences(request.text)
        ]
        return all_joined([best[0].text for best in translate(tasks)], request.target)


class Waiting:
    """One stream's finished lines, until there is time for them."""

    def __init__(self) -> None:
        self._lines: dict[tuple[int, str], Finished] = {}

    def __bool__(self) -> bool:
        return bool(self._lines)

    def add(self, line: Finished) -> None:
        self._lines = {key: each for key, each in self._lines.items() if line.at - each.at < LONGEST_WAIT_S}
        self._lines[line.shown.id, line.shown.lang] = line

    def take(self, now: float, is_closing: bool) -> list[Finished]:
        """The oldest sentence that is whole."""
        for line_id, target in sorted(self._lines):
            line, partner = self._lines[line_id, target], self._lines.get((line_id + 1, target))
            if partner and belong_together(line.source, partner.source):
                return [self._lines.pop((each, target)) for each in (line_id, line_id + 1)]
            if partner or is_closing or not runs_on(line.source) or now - line.at > PARTNER_PATIENCE_S:
                return [self._lines.pop((line_id, target))]
        return []


def _wording(text: str) -> list[str]:
    """A comma is not worth a change under a reader's eyes."""
    return re.findall(r"\w+", text.lower())
