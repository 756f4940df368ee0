"""The fixed breakdowns: blocks are added to them when a period closes, and pages read nothing else."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

import msgspec
from gevent.lock import RLock
from sqlite_utils import Database

from app.core.context import let_captions_pass
from app.features.study.sums import NOTHING, Sums, summed
from app.features.study.withholding import Label, Labels

CAMPUS = ""
SCOPES = ("campus", "course", "hall", "lang")
NATIVE, OTHER = "native", "other"

VISITS, SHORT_VISITS, DELAY, ARCHIVE = "visits", "short", "delay", "archive"
POLLED, UNDERSTANDING = "polled", "understanding"

ROWS_AT_ONCE = 500

Value = str | int

release_lock = RLock()
"""A release takes a while. Nothing may be added to what it is made from, and no page read half of it."""


class Release:
    """What one period adds to a term. It needs no database, so it can be made off the event loop."""

    def __init__(self) -> None:
        self._rows: defaultdict[str, dict[tuple[str, Value, str, Label, Label], Sums]] = defaultdict(dict)

    def add(
        self,
        topic: str,
        dimensions: Sequence[str],
        blocks: Mapping[Labels, Sums],
        *,
        scopes: Collection[str] = SCOPES,
        not_by: Collection[str] = (),
        week: str | None = None,
        further_cut: bool = False,
    ) -> None:
        """`dimensions` names the blocks' labels. They must come from `withholding`.

        A `further_cut` is of the same visits or answers, which the campus's total holds already.
        """
        for labels, sums in blocks.items():
            known = {name: label for name, label in zip(dimensions, labels, strict=True) if label is not None}
            speakers, course_id = known.pop("speakers", ""), known.get("course")
            by = {"": "", **known, **({"week": week} if week else {})}
            for kind in scopes:
                if kind != "campus" and kind not in known:
                    continue
                scope = CAMPUS if kind == "campus" else f"{kind}:{known[kind]}"
                for dimension, value in by.items():
                    if dimension == kind or dimension in not_by or (dimension == "lecture" and scope):
                        continue
                    if further_cut and not scope and dimension in ("", "week", dimensions[0]):
                        continue
                    owner = course_id if kind == "course" or dimension in ("course", "lecture") else None
                    rows, key = self._rows[scope], (dimension, value, topic, speakers, owner)
                    rows[key] = rows[key].plus(sums) if key in rows else sums

    def batches(self) -> list[bytes]:
        """Each is quick to add, since a scope's rows lie together in the table."""
        rows = ((scope, *key, *sums) for scope, each in self._rows.items() for key, sums in each.items())
        batches = iter(lambda: list(islice(rows, ROWS_AT_ONCE)), [])
        return [zlib.compress(msgspec.json.encode(batch), 1) for batch in batches]


def queue(db: Database, term_id: int, batches: Sequence[bytes]) -> None:
    """In the transaction that deletes what they were made from, so that a crash loses and repeats nothing."""
    sql = "INSERT INTO study_additions (term_id, batch) VALUES (?, ?)"
    db.conn.executemany(sql, ((term_id, batch) for batch in batches))


def add_queued(db: Database) -> None:
    sql = """INSERT INTO study_totals SELECT ?, ?, ?, ?, ?, ?, ?7, ?, ?, ?, ?
             WHERE ?7 IS NULL OR ?7 IN (SELECT id FROM courses) ON CONFLICT DO UPDATE
             SET n = n + excluded.n, total = total + excluded.total,
                 squares = squares + excluded.squares, hidden = hidden + excluded.hidden"""
    while queued := db.execute("SELECT id, term_id, batch FROM study_additions LIMIT 1").fetchone():
        queued_id, term_id, batch = queued
        with db.atomic():
            db.conn.executemany(sql, ((term_id, *row) for row in msgspec.json.decode(zlib.decompress(batch))))
            db.execute("DELETE FROM study_additions WHERE id = ?", [queued_id])
        let_captions_pass()


class Figures:
    """Of one row of a breakdown."""

    def __init__(self) -> None:
        self.topics: dict[str, dict[str, Sums]] = {}

    def of(self, topic: str, speakers: str | None = None) -> Sums:
        groups = self.topics.get(topic, {})
        return groups.get(speakers, NOTHING) if speakers is not None else summed(groups.values())


def breakdown(
    db: Database, term_id: int, scope: str, dimension: str, values: Sequence[Value] | None = None
) -> dict[Value, Figures]:
    only = "" if values is None else f"AND value IN ({', '.join('?' * len(values))})"
    sql = f"""SELECT value, topic, speakers, n, total, squares, hidden FROM study_totals
              WHERE term_id = ? AND scope = ? AND dimension = ? {only}"""
    rows: defaultdict[Value, Figures] = defaultdict(Figures)
    for value, topic, speakers, *sums in db.execute(sql, [term_id, scope, dimension, *(values or ())]):
        rows[value].topics.setdefault(topic, {})[speakers] = Sums(*sums)
    return dict(rows)


def whole(db: Database, term_id: int, scope: str) -> Figures:
    return breakdown(db, term_id, scope, "").get("", Figures())


def remainder(total: Figures, rows: Collection[Figures], topics: Collection[str]) -> Figures:
    """The blocks that are in none of the rows, since their label is withheld."""
    rest = Figures()
    for topic in topics:
        sums = total.of(topic).minus(summed(row.of(topic) for row in rows))
        if sums.n:
            rest.topics[topic] = {"": sums}
    return rest
