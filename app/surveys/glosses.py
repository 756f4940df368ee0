"""Machine translations of content questions, for students who read the lecture in another language."""

from flask import current_app

from app.live.service import live
from app.surveys.store import Question, language_of
from app.translating import Translating

MOST_KEPT = 5000


class Glosses:
    def __init__(self) -> None:
        self._translating = Translating("question")
        self._known: dict[tuple[int, str], tuple[str, ...]] = {}

    def of(self, question: Question, course_id: int, lang: str) -> tuple[str, ...]:
        """The text, then the options. Empty until the engine has answered."""
        key, written_in = (question.id, lang), language_of(question.text)
        if key not in self._known and lang in live().engine.targets(written_in):
            texts = [wording[written_in] for wording in (question.text, *question.options)]
            glossary = live().glossary_of(course_id) if self._translating.may_ask(key) else ()
            self._translating.ask(
                key, (written_in, lang), texts, glossary, lambda made: self._keep(key, made)
            )
        return self._known.get(key, ())

    def _keep(self, key: tuple[int, str], texts: tuple[str, ...]) -> None:
        if len(self._known) >= MOST_KEPT:
            del self._known[next(iter(self._known))]
        self._known[key] = texts


def glosses() -> Glosses:
    service: Glosses = current_app.extensions["glosses"]
    return service
