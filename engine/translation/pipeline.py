"""Take requests along their routes, in batches, and hold the results to what they must keep."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine.glossary import TermFinder
from engine.translation.guard import Attempt, Guard
from engine.translation.inflection import inflected
from engine.translation.library import Route
from engine.translation.sentences import all_joined, halves
from engine.translation.seq2seq import Seq2Seq
from engine.translation.translator import Hypothesis, Request, Translator

# Stands between words that were promised as stable and the sentence said again, rightly.
CORRECTION = " … "


@dataclass(frozen=True)
class Task:
    request: Request
    route: Route
    finder: TermFinder | None = None


Attempted = tuple[Task, Attempt]
Steps = Generator[Attempted, list[Hypothesis], list[Hypothesis]]
"""Yields each attempt that it needs and is sent the result, so that second tries share batches too."""


def translate(tasks: Sequence[Task]) -> list[list[Hypothesis]]:
    """For each task, the hypotheses that keep most of what must be kept, the likeliest first."""
    steps = [_translated(task) for task in tasks]
    wanted = {number: next(each) for number, each in enumerate(steps)}
    results: list[list[Hypothesis]] = [[] for _ in tasks]
    while asked := wanted:
        wanted = {}
        answers = _attempt([task for task, _ in asked.values()], [attempt for _, attempt in asked.values()])
        for number, hypotheses in zip(asked, answers, strict=True):
            try:
                wanted[number] = steps[number].send(hypotheses)
            except StopIteration as end:
                results[number] = end.value
    return results


def _soundest(guard: Guard, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    faults = [guard.faults(hypothesis.text) for hypothesis in hypotheses]
    return [hypothesis for hypothesis, count in zip(hypotheses, faults, strict=True) if count == min(faults)]


def _translated(task: Task) -> Steps:
    request = task.request
    guard = Guard(request, task.finder, [translator for _, translator in task.route])
    best = _soundest(guard, (yield task, guard.attempt()))
    if (lost := guard.lost(best[0].text)) and (masked := guard.attempt(lost)) != guard.attempt():
        best = _soundest(guard, best + (yield task, masked))
    if len(request.prefix) > request.promised and (guard.lost(best[0].text) or guard.misleads(best[0].text)):
        promised = replace(request, prefix=request.prefix[: request.promised])
        freer = yield from _translated(replace(task, request=promised))
        if request.complete or guard.faults(freer[0].text) < guard.faults(best[0].text):
            return freer
    if request.complete and request.prefix and guard.misleads(best[0].text):
        # The stable words lead nowhere, or their negation came too late. Like an interpreter, say
        # the sentence again.
        afresh = yield from _translated(replace(task, request=replace(request, prefix="")))
        if not guard.misleads(afresh[0].text):
            return [Hypothesis(request.prefix + CORRECTION + afresh[0].text)]
    if request.complete and not request.prefix and guard.echoes(best[0].text):
        # A small model copies a sentence that is too much for it, and can still manage its parts.
        parts = []
        for part in halves(request.text):
            parts.append((yield from _translated(replace(task, request=replace(request, text=part))))[0].text)
        if parts and not guard.echoes(text := all_joined(parts, request.target)):
            return [Hypothesis(text)]
    if (loop := guard.loop(best[0].text)) is not None:
        best = [Hypothesis(best[0].text[: max(loop, len(request.prefix))])]
    if request.complete and (lost := guard.lost(best[0].text)):
        return [Hypothesis(f"{best[0].text} [{', '.join(span.literal for span in lost)}]")]
    return _with_inflected_terms(task, guard, best)


def _with_inflected_terms(task: Task, guard: Guard, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    """A model that follows instructions has inflected them itself."""
    request, (leg, translator) = task.request, task.route[-1]
    if not (guard.terms and isinstance(translator, Seq2Seq) and leg.source == request.source):
        return hypotheses
    text = hypotheses[0].text
    for term in guard.terms:
        text = inflected(
            text, len(request.prefix), term, request.target, partial(translator.likeliest, request)
        )
    return hypotheses if text == hypotheses[0].text else [Hypothesis(text, hypotheses[0].score)]


def _attempt(tasks: Sequence[Task], attempts: list[Attempt]) -> list[list[Hypothesis]]:
    """Each model gets one batch a leg, so a sentence bound for several languages enters English once."""
    results = [[Hypothesis(attempt.request.text)] for attempt in attempts]
    for step in range(max(len(task.route) for task in tasks)):
        batches: dict[Translator, dict[Request, list[int]]] = {}
        for number, (task, attempt) in enumerate(zip(tasks, attempts, strict=True)):
            if step < len(task.route) and any(map(str.isalpha, results[number][0].text)):
                leg, translator = task.route[step]
                request = Request(
                    leg.source, leg.target, results[number][0].text, complete=attempt.request.complete
                )
                if len(task.route) == 1:
                    request = attempt.request
                elif step:
                    request = replace(request, prefix=attempt.request.prefix)
                batches.setdefault(translator, {}).setdefault(request, []).append(number)
        for translator, batch in batches.items():
            for numbers, hypotheses in zip(batch.values(), translator.translate(list(batch)), strict=True):
                for number in numbers:
                    results[number] = hypotheses
    return [
        [Hypothesis(attempt.restore(text), score) for text, score in hypotheses]
        for attempt, hypotheses in zip(attempts, results, strict=True)
    ]
