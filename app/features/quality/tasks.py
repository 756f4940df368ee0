"""Rating tasks: their kinds, their items, and who has rated what."""

import json
import random
import secrets
from collections.abc import Sequence
from typing import Literal

import gevent
import msgspec
from msgspec import Struct
from sqlite_utils import Database

from app.core.database import fetch_all, fetch_one, insert
from app.core.i18n import N_, _
from engine.errors import AudimaxError

Kind = Literal["direct", "scales", "pairwise"]
Answers = dict[str, int]

KINDS: dict[Kind, str] = {
    "direct": N_("Direct assessment"),
    "scales": N_("Adequacy and fluency"),
    "pairwise": N_("Pairwise"),
}
TIE = 2
"""A preference is the number of the better system, or this."""
QUESTIONS: dict[Kind, dict[str, range]] = {
    "direct": {"score": range(1, 101)},
    "scales": {"adequacy": range(1, 6), "fluency": range(1, 6)},
    "pairwise": {"preference": range(TIE + 1)},
}
MOST_LINES, MOST_LECTURES, MOST_RATERS = 300, 20, 50


class Task(Struct, frozen=True):
    id: int
    title: str
    kind: Kind
    lang: str
    systems: str
    token: str | None
    created_at: float

    @property
    def system_names(self) -> list[str]:
        from_lectures = [_("Machine"), _("Corrected")] if self.kind == "pairwise" else [_("Machine")]
        return json.loads(self.systems) or from_lectures


class Line(Struct, frozen=True):
    """What a task can be drawn from: a line with its translation by each system."""

    lecture_id: int | None
    line: int
    source_lang: str
    source: str
    texts: Sequence[str]


class Item(Struct, frozen=True):
    id: int
    lecture_id: int | None
    line: int
    source_lang: str
    source: str
    system: int
    text: str
    other: str | None


def get_task(db: Database, task_id: int) -> Task | None:
    return fetch_one(db, Task, "SELECT * FROM rating_tasks WHERE id = ?", [task_id])


def task_by_token(db: Database, token: str) -> Task | None:
    return fetch_one(db, Task, "SELECT * FROM rating_tasks WHERE token = ?", [token])


def items_of(db: Database, task: Task) -> list[Item]:
    return fetch_all(db, Item, "SELECT * FROM rating_items WHERE task_id = ? ORDER BY id", [task.id])


def item_ids(db: Database, task: Task) -> list[int]:
    return [
        row[0] for row in db.execute("SELECT id FROM rating_items WHERE task_id = ? ORDER BY id", [task.id])
    ]


def get_item(db: Database, item_id: int) -> Item | None:
    return fetch_one(db, Item, "SELECT * FROM rating_items WHERE id = ?", [item_id])


def new_token() -> str:
    return secrets.token_urlsafe(16)


def create_task(
    db: Database, title: str, kind: Kind, lang: str, systems: Sequence[str], lines: Sequence[Line], at: float
) -> int:
    """Items are stored shuffled, so that neither their order nor their ids tell the system."""
    rows: list[tuple[Line, int, str, str | None]] = (
        [(line, 0, line.texts[0], line.texts[1]) for line in lines]
        if kind == "pairwise"
        else [(line, system, text, None) for line in lines for system, text in enumerate(line.texts)]
    )
    random.shuffle(rows)
    with db.atomic():
        about = {"title": title, "kind": kind, "lang": lang, "systems": json.dumps(systems)}
        task_id = insert(db, "rating_tasks", **about, token=new_token(), created_at=at)
        db.conn.executemany(
            """INSERT INTO rating_items (task_id, lecture_id, line, source_lang, source, system, text, other)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                (task_id, each.lecture_id, each.line, each.source_lang, each.source, *rest)
                for each, *rest in rows
            ),
        )
    return task_id


def rater_id(db: Database, task: Task, key: str) -> int | None:
    row = db.execute("SELECT id FROM raters WHERE task_id = ? AND key = ?", [task.id, key]).fetchone()
    return int(row[0]) if row else None


def answers_by(db: Database, rater: int | None) -> dict[int, Answers]:
    """By item. Those to a skipped one are empty."""
    rows = db.execute("SELECT item_id, answers FROM ratings WHERE rater_id = ?", [rater])
    return {item_id: msgspec.json.decode(answers) for item_id, answers in rows}


def answers_by_rater(db: Database, task: Task) -> dict[int, dict[int, Answers]]:
    """By the rater's number."""
    found = {}
    sql = "SELECT id, number FROM raters WHERE task_id = ? ORDER BY number"
    for rater, number in db.execute(sql, [task.id]).fetchall():
        found[number] = answers_by(db, rater)
        gevent.sleep(0)  # captions go first
    return found


def rate(db: Database, task: Task, key: str, item_id: int, answers: Answers) -> None:
    """A second answer to an item replaces the first."""
    with db.atomic():
        rater = rater_id(db, task, key)
        if rater is None:
            sql = "SELECT count(*), coalesce(max(number), 0) FROM raters WHERE task_id = ?"
            count, last = db.execute(sql, [task.id]).fetchone()
            if count >= MOST_RATERS:
                raise AudimaxError(_("This task has all the volunteers that it can take."))
            rater = insert(db, "raters", task_id=task.id, key=key, number=last + 1)
        db.execute("INSERT OR REPLACE INTO ratings VALUES (?, ?, ?)", [rater, item_id, json.dumps(answers)])
