"""Somebody who was recorded asks for a cut. The lecturer learns what they write, and nothing else."""

import hashlib
import secrets
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from app.campus.accounts.users import User
from app.core.context import db, now
from app.core.database import fetch_all, fetch_one, insert, scrub, update
from app.core.i18n import _
from app.features.editing.access import may_cut
from app.features.editing.remarks import messages_home
from app.features.editing.wording import typed_wording
from app.lectures.erasure import recorded_cuts
from app.lectures.events import PassageCut
from app.lectures.lines import Lines, is_stored
from app.lectures.records import Lecture, get_lecture
from engine.errors import AudimaxError

MOST_OPEN = 50
OVERDUE_S = 7 * 24 * 3600
"""Administrators see a request that has waited this long."""


class CutRequest(Struct, frozen=True):
    id: int
    lecture_id: int
    line_id: int | None
    state: Literal["open", "accepted", "declined"]
    asked_at: float


class Waiting(Struct, frozen=True):
    lecture: Lecture
    course_title: str
    count: int


def ask(lecture: Lecture, line_id: int | None, message: str) -> str:
    """Returns the secret under which the answer will be found. Without a line, a message must say where."""
    text = typed_wording(message) if message.strip() or line_id is None else ""
    if len(open_requests(lecture.id)) >= MOST_OPEN:
        raise AudimaxError(_("Too many requests about this lecture are waiting. Try again in a few days."))
    receipt = secrets.token_urlsafe(16)
    with db().atomic():
        columns = {"line_id": line_id, "receipt_hash": _hashed(receipt), "asked_at": now()}
        _set_message(lecture, insert(db(), "cut_requests", lecture_id=lecture.id, **columns), text)
    return receipt


def by_receipt(receipt: str) -> CutRequest | None:
    return fetch_one(
        db(), CutRequest, "SELECT * FROM cut_requests WHERE receipt_hash = ?", [_hashed(receipt)]
    )


def open_requests(lecture_id: int) -> list[CutRequest]:
    sql = "SELECT * FROM cut_requests WHERE lecture_id = ? AND state = 'open' ORDER BY id"
    return fetch_all(db(), CutRequest, sql, [lecture_id])


def message(lecture: Lecture, request_id: int) -> str:
    sql = "SELECT text FROM cut_messages WHERE request_id = ? AND lecture_id = ?"
    return next((text for (text,) in messages_home(lecture).execute(sql, [request_id, lecture.id])), "")


def follow_cut(event: PassageCut) -> None:
    """A cut answers the requests about its lines."""
    lines = range(event.cut.first_line, event.cut.last_line + 1)
    requests = open_requests(event.lecture.id)
    _decide(
        event.lecture, [each.id for each in requests if each.line_id is not None and each.line_id in lines]
    )


def accept(lecture: Lecture, request_ids: Collection[int]) -> bool:
    """On the lecturer's word that these are cut. False if one of them cannot be, and so stays open."""
    lines, has_cuts = Lines(lecture), bool(recorded_cuts(db(), lecture.id))
    named = [each for each in open_requests(lecture.id) if each.id in request_ids]
    cut = [
        each.id for each in named if has_cuts and (each.line_id is None or not lines.versions(each.line_id))
    ]
    _decide(lecture, cut)
    return len(cut) == len(named)


def decline(lecture: Lecture, request_id: int, reason: str) -> None:
    if any(each.id == request_id for each in open_requests(lecture.id)):
        _decide(lecture, [request_id], typed_wording(reason))


def waiting_for(user: User) -> list[Waiting]:
    """The lectures on which this person should decide, the longest waiting first."""
    sql = """SELECT l.id, c.title, count(*) FROM cut_requests r
             JOIN lectures l ON l.id = r.lecture_id JOIN courses c ON c.id = l.course_id
             WHERE r.state = 'open' AND (
                 l.user_id = :user
                 OR c.id IN (SELECT course_id FROM course_members WHERE user_id = :user)
                 OR :administrator AND (r.asked_at < :overdue OR NOT EXISTS (
                     SELECT 1 FROM course_members m JOIN users u ON u.id = m.user_id
                     WHERE m.course_id = c.id AND m.role = 'lecturer' AND u.active)))
             GROUP BY l.id ORDER BY min(r.asked_at)"""
    values = {"user": user.id, "administrator": user.role == "administrator", "overdue": now() - OVERDUE_S}
    return [
        Waiting(lecture, title, count)
        for lecture_id, title, count in db().execute(sql, values).fetchall()
        if (lecture := get_lecture(db(), lecture_id)) and is_stored(lecture) and may_cut(user, lecture)
    ]


def _decide(lecture: Lecture, request_ids: Collection[int], reason: str = "") -> None:
    """With a `reason` they are declined. Either way the person's message is deleted."""
    for request_id in request_ids:
        _set_message(lecture, request_id, reason)
        update(db(), "cut_requests", request_id, state="declined" if reason else "accepted")
    if request_ids:
        scrub(messages_home(lecture))


def _set_message(lecture: Lecture, request_id: int, text: str) -> None:
    sql = "INSERT OR REPLACE INTO cut_messages VALUES (?, ?, ?)"
    messages_home(lecture).execute(sql, [request_id, lecture.id, text])


def _hashed(receipt: str) -> str:
    return hashlib.sha256(receipt.encode()).hexdigest()
