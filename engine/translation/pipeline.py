"""Take requests along their routes, in batches, and hold the results to what they must keep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.glossary import TermFinder
from engine.translation.guard import Attempt, Guard
from engine.translation.library import Route
from engine.translation.translator import Hypothesis, Request, Translator

# Stands between words that were promised as stable and the sentence said again, rightly.
CORRECTION = " … "


@dataclass(frozen=True)
class Task:
    request: Request
    route: Route
    finder: TermFinder | None = None


def translate(tasks: Sequence[Task]) -> list[list[Hypothesis]]:
    """For each task, the hypotheses that keep most of what must be kept, the likeliest first."""
    guards = [
        Guard(task.request, task.finder, [translator for _, translator in task.route]) for task in tasks
    ]
    results = _attempt(tasks, [guard.attempt() for guard in guards])
    return [
        _mended(task, guard, _soundest(guard, hypotheses))
        for task, guard, hypotheses in zip(tasks, guards, results, strict=True)
    ]


def _soundest(guard: Guard, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    faults = [guard.faults(hypothesis.text) for hypothesis in hypotheses]
    return [hypothesis for hypothesis, count in zip(hypotheses, faults, strict=True) if count == min(faults)]


def _mended(task: Task, guard: Guard, best: list[Hypothesis]) -> list[Hypothesis]:
    request = task.request
    if (lost := guard.lost(best[0].text)) and (masked := guard.attempt(lost)) != guard.attempt():
        best = _soundest(guard, best + _attempt([task], [masked])[0])
    if len(request.prefix) > request.promised and (guard.lost(best[0].text) or guard.misleads(best[0].text)):
        [freer] = translate(
            [replace(task, request=replace(request, prefix=request.prefix[: request.promised]))]
        )
        if request.complete or guard.faults(freer[0].text) < guard.faults(best[0].text):
            return freer
    if request.complete and request.prefix and guard.misleads(best[0].text):
        # The stable words lead nowhere, or their negation came too late. Like an interpreter, say
        # the sentence again.
        [afresh] = translate([replace(task, request=replace(request, prefix=""))])
        if not guard.misleads(afresh[0].text):
            return [Hypothesis(request.prefix + CORRECTION + afresh[0].text)]
    if (loop := guard.loop(best[0].text)) is not None:
        best = [Hypothesis(best[0].text[: max(loop, len(request.prefix))])]
    if request.complete and (lost := guard.lost(best[0].text)):
        return [Hypothesis(f"{best[0].text} [{', '.join(span.literal for span in lost)}]")]
    return best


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
