"""Machine translations of content questions, for students who read the lecture in another language."""

from app.campus.terms.store import course_glossary
from app.core.context import db, service
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.features.study.surveys.store import Question, language_of

MOST_KEPT = 5000


class TranslatedQuestions:
    def __init__(self) -> None:
        self._jobs = Jobs("question")
        self._known: dict[tuple[int, str], tuple[str, ...]] = {}

    def of(self, question: Question, course_id: int, lang: str) -> tuple[str, ...]:
        """The text, then the options. Empty until the engine has answered."""
        key, written_in = (question.id, lang), language_of(question.text)
        if key not in self._known and lang in engine_state().targets(written_in):
            texts = [wording[written_in] for wording in (question.text, *question.options)]
            glossary = course_glossary(db(), course_id) if self._jobs.may_ask(key) else ()
            self._jobs.translate(key, (written_in, lang), texts, glossary, lambda made: self._keep(key, made))
        return self._known.get(key, ())

    def _keep(self, key: tuple[int, str], texts: tuple[str, ...]) -> None:
        if len(self._known) >= MOST_KEPT:
            del self._known[next(iter(self._known))]
        self._known[key] = texts


def translated_questions() -> TranslatedQuestions:
    return service(TranslatedQuestions)
