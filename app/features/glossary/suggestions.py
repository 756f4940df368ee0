"""Machine translations of terms that have no fixed one: for a student's tap, or a lecturer's approval."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import gevent
from gevent.event import AsyncResult

from app.core.engine_jobs import Jobs

PATIENCE_S = 10
MOST_CACHED = 20_000
AT_ONCE = 25


class Suggestions:
    def __init__(self) -> None:
        self._jobs = Jobs("term")
        self._answers: dict[tuple[str, str, str], AsyncResult] = {}

    def translate(self, text: str, source: str, target: str) -> str | None:
        """However many tap a term, it is translated once. None if the engine has no answer in time."""
        return self.translate_all([(text, source)], target, PATIENCE_S)[0]

    def translate_all(
        self, terms: Sequence[tuple[str, str]], target: str, patience_s: float
    ) -> list[str | None]:
        """Each term comes with its language. The engine goes on with what is missing after the wait."""
        for key in list(islice(self._answers, max(0, len(self._answers) + len(terms) - MOST_CACHED))):
            del self._answers[key]
        answers = {term: self._answers.setdefault((*term, target), AsyncResult()) for term in terms}
        for source in {lang for _text, lang in terms}:
            texts = [text for text, lang in answers if lang == source]
            for some in (texts[first : first + AT_ONCE] for first in range(0, len(texts), AT_ONCE)):
                waiting = [answers[text, source] for text in some]
                if not all(answer.ready() for answer in waiting):
                    self._jobs.translate(
                        (source, target, *some), (source, target), some, (), partial(_set, waiting)
                    )
        gevent.wait(list(answers.values()), patience_s)
        return [answers[term].value for term in terms]

    def has_failed(self, target: str) -> bool:
        jobs = self._jobs
        return any(
            isinstance(key, tuple) and key[1] == target and jobs.has_failed(key) for key in jobs.setbacks
        )


def _set(answers: list[AsyncResult], texts: tuple[str, ...]) -> None:
    for answer, text in zip(answers, texts, strict=True):
        answer.set(text.rstrip(".。"))
