"""Keeps open chats up to date, with one push a second of what has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec

from app.core.context import service
from app.core.scheduler import scheduler
from app.features.classroom import messages
from app.live.audience import audience


class Chat:
    def __init__(self) -> None:
        self._changed: defaultdict[int, set[int]] = defaultdict(set)
        self._voted: defaultdict[int, set[int]] = defaultdict(set)
        self._new: Counter[int] = Counter()
        scheduler().every(1, self._tick)

    def changed(self, course_id: int, ids: Iterable[int], is_new: bool = False) -> None:
        """Students get these messages, or hear that they are gone."""
        self._new[course_id] += is_new
        self._changed[course_id].update(ids)

    def voted(self, course_id: int, message_id: int) -> None:
        self._voted[course_id].add(message_id)

    def start_anew(self, course_id: int) -> None:
        """Pages drop what they hold, and ask again unless the chat is off."""
        audience().send(course_id, "chat", {"mode": messages.mode_of(course_id)})

    def _tick(self) -> None:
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


def chat() -> Chat:
    return service(Chat)
