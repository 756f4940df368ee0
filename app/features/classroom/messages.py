"""The chat's stored messages. A thread is a message with its replies."""

import json
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from app.core.common_words import written_in
from app.core.context import db, now
from app.core.database import Parameters, fetch_all, insert, scrub, update
from engine.models.catalogue import LANGUAGES

Mode = Literal["off", "approve", "open"]
State = Literal["waiting", "shown", "hidden"]
Author = Literal["student", "lecturer", "assistant"]

THREADS = 50
MOST_WAITING_IDS = 1_000
KEPT_DAYS = 180

_FOR_STUDENTS = """state = 'shown' AND (parent_id IS NULL
                   OR (SELECT state FROM chat_messages p WHERE p.id = m.parent_id) = 'shown')"""


class Message(Struct, frozen=True):
    id: int
    parent_id: int | None
    author: Author
    lang: str
    text: str
    state: State
    question: bool
    answered: bool
    votes: int
    sent_at: int
    translations: dict[str, str] = {}
    """Into the language of the one reader who gets this copy. Never stored, and never pushed."""


def language_of(text: str, course_lang: str) -> str:
    """Nothing about its author may count, since everybody sees the result."""
    return written_in(text, course_lang, LANGUAGES)


def mode_of(course_id: int) -> Mode:
    row = db().execute("SELECT mode FROM chats WHERE course_id = ?", [course_id]).fetchone()
    mode: Mode = row[0] if row else "off"
    return mode


def set_mode(course_id: int, mode: Mode) -> None:
    db().execute("INSERT OR REPLACE INTO chats VALUES (?, ?)", [course_id, mode])


def add(course_id: int, **values: object) -> int:
    return insert(db(), "chat_messages", course_id=course_id, sent_at=int(now() // 60 * 60), **values)


def by_ids(course_id: int, ids: Collection[int], team: bool) -> list[Message]:
    """The course's `team` also gets those that are waiting or hidden."""
    return _select(course_id, "id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))], team)


def replies(course_id: int, thread_ids: Collection[int], team: bool) -> list[Message]:
    where = "parent_id IN (SELECT value FROM json_each(?))"
    return _select(course_id, where, [json.dumps(list(thread_ids))], team)


def newest_threads(course_id: int, before: int, team: bool) -> list[Message]:
    return _select(course_id, "parent_id IS NULL AND id < ?", [before], team, f"id DESC LIMIT {THREADS}")


def pressing_threads(course_id: int, team: bool) -> list[Message]:
    """However old: the open questions with most votes and, for the team, what has waited longest."""
    where = "parent_id IS NULL AND question AND NOT answered"
    found = _select(course_id, where, [], False, f"votes DESC, id LIMIT {THREADS}")
    if team:
        waiting = _select(course_id, "state = 'waiting'", [], team, f"id LIMIT {THREADS}")
        found += by_ids(course_id, {message.parent_id or message.id for message in waiting}, team)
    return found


def waiting_ids(course_id: int) -> list[int]:
    """The newest. Among them a browser finds its own messages, without telling which those are."""
    sql = "SELECT id FROM chat_messages WHERE course_id = ? AND state = 'waiting' ORDER BY id DESC LIMIT ?"
    return [message_id for (message_id,) in db().execute(sql, [course_id, MOST_WAITING_IDS])]


def change(message_id: int, **values: object) -> None:
    update(db(), "chat_messages", message_id, **values)


def vote(message_id: int, voter: str, up: bool) -> None:
    with db().atomic():
        if up:
            added = (
                db().execute("INSERT OR IGNORE INTO chat_votes VALUES (?, ?)", [message_id, voter]).rowcount
            )
        else:
            sql = "DELETE FROM chat_votes WHERE message_id = ? AND voter = ?"
            added = -db().execute(sql, [message_id, voter]).rowcount
        db().execute("UPDATE chat_messages SET votes = votes + ? WHERE id = ?", [added, message_id])


def delete(course_id: int, message_id: int | None = None) -> None:
    """One message with its replies, or the whole chat."""
    db().execute(
        "DELETE FROM chat_messages WHERE course_id = ? AND id = coalesce(?, id)", [course_id, message_id]
    )
    scrub(db())


def sweep() -> None:
    db().execute("DELETE FROM chat_messages WHERE sent_at < ?", [now() - KEPT_DAYS * 24 * 3600])


def _select(course_id: int, where: str, values: Parameters, team: bool, order: str = "id") -> list[Message]:
    visible = "true" if team else _FOR_STUDENTS
    # likely(): or SQLite reads the whole course to find a few ids.
    sql = f"""SELECT * FROM chat_messages m WHERE likely(course_id = ?) AND {visible} AND {where}
              ORDER BY {order}"""
    return fetch_all(db(), Message, sql, [course_id, *values])
