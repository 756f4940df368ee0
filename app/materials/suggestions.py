"""Machine translations of terms that have no fixed one, asked of the engine when a student taps them."""

from itertools import count

from gevent.event import AsyncResult

from app.context import services
from engine.bus.messages import Cancel, Event, Failed, Translate, Translated

PATIENCE_S = 10
MOST_KEPT = 20_000
MOST_WAITING = 50

Question = tuple[str, str, str]


class Suggestions:
    def __init__(self) -> None:
        self._names = (f"term-{number}" for number in count())
        self._answers: dict[Question, AsyncResult] = {}
        self._waiting: dict[str, AsyncResult] = {}

    def translate(self, text: str, source: str, target: str) -> str | None:
        """However many tap a term, it is translated once. None if the engine has no answer in time."""
        question = text, source, target
        if (answer := self._answers.get(question)) is not None:
            known: str | None = answer.wait(PATIENCE_S)
            return known
        if len(self._waiting) >= MOST_WAITING:
            return None
        if len(self._answers) >= MOST_KEPT:
            del self._answers[next(iter(self._answers))]
        name = next(self._names)
        answer = self._answers[question] = self._waiting[name] = AsyncResult()
        services().bus.send(Translate(name, source, target, (text,)))
        translation: str | None = answer.wait(PATIENCE_S)
        if self._waiting.pop(name, None) is not None:
            services().bus.send(Cancel(name))
        if translation is None:
            self._answers.pop(question, None)
        return translation

    def on_event(self, _sender: object, event: Event) -> None:
        if isinstance(event, Translated) and event.job in self._waiting:
            self._waiting.pop(event.job).set(event.texts[0].rstrip(".。"))
        elif isinstance(event, Failed) and event.name in self._waiting:
            self._waiting.pop(event.name).set(None)
