"""Machine translations of terms that have no fixed one, asked of the engine when a student taps them."""

from gevent.event import AsyncResult

from app.core.engine_jobs import Jobs

PATIENCE_S = 10
MOST_CACHED = 20_000


class Suggestions:
    def __init__(self) -> None:
        self._jobs = Jobs("term")
        self._answers: dict[tuple[str, str, str], AsyncResult] = {}

    def translate(self, text: str, source: str, target: str) -> str | None:
        """However many tap a term, it is translated once. None if the engine has no answer in time."""
        key = text, source, target
        if len(self._answers) >= MOST_CACHED:
            del self._answers[next(iter(self._answers))]
        answer = self._answers.setdefault(key, AsyncResult())
        if not answer.ready():
            self._jobs.translate(
                key, (source, target), [text], (), lambda texts: answer.set(texts[0].rstrip(".。"))
            )
        translation: str | None = answer.wait(PATIENCE_S)
        return translation
