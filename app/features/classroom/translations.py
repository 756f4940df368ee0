"""Messages in a reader's language.

Which languages a message has been translated into would tell who had the chat open, its author among
them. So translations stay in memory, and each goes only to a page that asks for its language.
"""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.features.classroom.messages import Message
from app.live.streams import current_glossary

JOB_MESSAGES = 5
MOST_CACHED = 20_000


class Translations:
    def __init__(self) -> None:
        self._jobs = Jobs("chat")
        self._texts: OrderedDict[tuple[int, str], str] = OrderedDict()
        """By message and language, oldest first."""

    def added_to(self, shown: Sequence[Message], course_id: int, lang: str) -> list[Message]:
        """Those that are missing are asked of the engine, and the page asks for them again."""
        self._translate(shown, course_id, lang)
        texts = ((message, self._texts.get((message.id, lang))) for message in shown)
        return [replace(message, translations={lang: text}) if text else message for message, text in texts]

    def _translate(self, shown: Sequence[Message], course_id: int, lang: str) -> None:
        """One job at a time for each course and language, newest messages first."""
        if not self._jobs.may_ask((course_id, lang)):
            return
        if due := sorted((each for each in shown if self._lacks(each, lang)), key=lambda each: -each.id):
            batch = [message for message in due if message.lang == due[0].lang][:JOB_MESSAGES]
            self._jobs.translate(
                (course_id, lang),
                (due[0].lang, lang),
                [message.text for message in batch],
                current_glossary(course_id),
                partial(self._store, batch, due, course_id, lang),
            )

    def _store(
        self, batch: list[Message], due: list[Message], course_id: int, lang: str, texts: tuple[str, ...]
    ) -> None:
        for message, text in zip(batch, texts, strict=True):
            self._texts[message.id, lang] = text or message.text
        while len(self._texts) > MOST_CACHED:
            self._texts.popitem(last=False)
        self._translate(due, course_id, lang)

    def _lacks(self, message: Message, lang: str) -> bool:
        wanted = message.state != "hidden" and (message.id, lang) not in self._texts
        return wanted and lang in engine_state().targets(message.lang)
