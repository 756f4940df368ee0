"""Machine translations of content questions, for students who read the lecture in another language."""

from collections.abc import Sequence
from functools import cache, partial

from app.campus.terms.store import course_glossary
from app.core.context import db, service
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.features.study.surveys.store import Question, language_of

MOST_CACHED = 5000


class TranslatedQuestions:
    def __init__(self) -> None:
        self._jobs = Jobs("question")
        self._known: dict[tuple[int, str], tuple[str, ...]] = {}

    def of(self, questions: Sequence[Question], course_id: int, lang: str) -> dict[int, tuple[str, ...]]:
        """By question, the text and then the options. Empty until the engine has answered."""
        glossary = cache(lambda: course_glossary(db(), course_id))
        for question in questions:
            key, source = (question.id, lang), language_of(question.text)
            if key not in self._known and lang in engine_state().targets(source) and self._jobs.may_ask(key):
                texts = [wording[source] for wording in (question.text, *question.options)]
                self._jobs.translate(key, (source, lang), texts, glossary(), partial(self._store, key))
        return {question.id: self._known.get((question.id, lang), ()) for question in questions}

    def _store(self, key: tuple[int, str], texts: tuple[str, ...]) -> None:
        if len(self._known) >= MOST_CACHED:
            del self._known[next(iter(self._known))]
        self._known[key] = texts


def translated_questions() -> TranslatedQuestions:
    return service(TranslatedQuestions)
