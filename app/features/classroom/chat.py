"""Keeps open chats up to date: their translations, and one push a second of what has changed."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby

import msgspec

from app.core.context import now, service
from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.core.scheduler import scheduler
from app.features.classroom import messages
from app.features.classroom.messages import Message
from app.live.audience import audience
from app.live.streams import current_glossary

READ_FOR_S = 300
"""A language counts as read this long after a page asked for the chat in it. Open pages ask again sooner."""
JOB_MESSAGES = 5


class Chat:
    def __init__(self) -> None:
        self._jobs = Jobs("chat")
        self._read_at: defaultdict[int, dict[str, float]] = defaultdict(dict)
        self._owed: defaultdict[tuple[int, str], set[int]] = defaultdict(set)
        """By course and language, the messages that still have to be translated."""
        self._changed: defaultdict[int, set[int]] = defaultdict(set)
        self._voted: defaultdict[int, set[int]] = defaultdict(set)
        self._new: Counter[int] = Counter()
        scheduler().every(1, self._tick)

    def is_read(self, course_id: int, lang: str, shown: Iterable[Message]) -> None:
        self._read_at[course_id][lang] = now()
        self._owe(course_id, lang, shown)

    def changed(self, course_id: int, ids: Iterable[int], is_new: bool = False) -> None:
        """Students get these messages, or hear that they are gone."""
        self._new[course_id] += is_new
        self._changed[course_id].update(ids)
        shown = messages.by_ids(course_id, self._changed[course_id], team=False)
        for lang in self._read_at[course_id]:
            self._owe(course_id, lang, shown)

    def voted(self, course_id: int, message_id: int) -> None:
        self._voted[course_id].add(message_id)

    def start_anew(self, course_id: int) -> None:
        """Pages drop what they hold, and ask again unless the chat is off."""
        audience().send(course_id, "chat", {"mode": messages.mode_of(course_id)})

    def _owe(self, course_id: int, lang: str, shown: Iterable[Message]) -> None:
        if ids := {message.id for message in shown if _lacks(message, lang)}:
            self._owed[course_id, lang] |= ids
            self._translate(course_id, lang)

    def _translate(self, course_id: int, lang: str) -> None:
        """One job at a time for each course and language, newest messages first."""
        key = course_id, lang
        if not self._jobs.may_ask(key):
            return
        newest = sorted(self._owed[key])[-JOB_MESSAGES:]
        due = [each for each in messages.by_ids(course_id, newest, team=True) if _lacks(each, lang)]
        self._owed[key] -= set(newest) - {message.id for message in due}
        if due:
            source, same = next(groupby(reversed(due), lambda message: message.lang))
            texts = {message.id: message.text for message in same}
            store = functools.partial(self._store, course_id, lang, list(texts))
            self._jobs.translate(
                key, (source, lang), list(texts.values()), current_glossary(course_id), store
            )

    def _store(self, course_id: int, lang: str, ids: list[int], texts: tuple[str, ...]) -> None:
        for message_id, text in zip(ids, texts, strict=True):
            messages.add_translation(message_id, lang, text)
        self._changed[course_id].update(message.id for message in messages.by_ids(course_id, ids, team=False))
        self._owed[course_id, lang] -= set(ids)
        self._translate(course_id, lang)

    def _tick(self) -> None:
        for course_id, languages in list(self._read_at.items()):
            self._read_at[course_id] = {lang: at for lang, at in languages.items() if now() - at < READ_FOR_S}
            if not self._read_at[course_id]:
                del self._read_at[course_id]
        for (course_id, lang), ids in list(self._owed.items()):
            if ids and lang in self._read_at.get(course_id, ()):
                self._translate(course_id, lang)
            else:
                del self._owed[course_id, lang]
        for course_id in {*self._changed, *self._voted}:
            self._push(course_id, self._changed.pop(course_id, set()), self._voted.pop(course_id, set()))

    def _push(self, course_id: int, changed: set[int], voted: set[int]) -> None:
        new = self._new.pop(course_id, 0)
        if not (changed or voted) or messages.mode_of(course_id) == "off":
            return
        shown = messages.by_ids(course_id, changed | voted, team=False)
        news = {
            "messages": msgspec.to_builtins([message for message in shown if message.id in changed]),
            "votes": [(message.id, message.votes) for message in shown if message.id not in changed],
            "new": new,
            "gone": sorted(changed - {message.id for message in shown}),
        }
        audience().send(course_id, "chat", news)


def _lacks(message: Message, lang: str) -> bool:
    wanted = message.state != "hidden" and lang not in message.translations
    return wanted and lang in engine_state().targets(message.lang)


def chat() -> Chat:
    return service(Chat)
