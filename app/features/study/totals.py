"""The fixed breakdowns: blocks are added to them when a period closes, and pages read nothing else."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlite_utils import Database

from app.features.study.sums import NOTHING, Sums, summed
from app.features.study.withholding import Label, Labels

CAMPUS = ""
SCOPES = ("campus", "course", "hall", "lang")
NATIVE, OTHER = "native", "other"

VISITS, SHORT_VISITS, DELAY, ARCHIVE = "visits", "short", "delay", "archive"
POLLED, UNDERSTANDING = "polled", "understanding"

Value = str | int


class Release:
    """What one period adds to a term."""

    def __init__(self, term_id: int) -> None:
        self._term_id = term_id
        self._rows: dict[tuple[str, str, Value, str, Label], tuple[Label, Sums]] = {}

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
                    key = scope, dimension, value, topic, speakers
                    owner = course_id if kind == "course" or dimension in ("course", "lecture") else None
                    self._rows[key] = owner, self._rows.get(key, (None, NOTHING))[1].plus(sums)

    def write(self, db: Database) -> None:
        db.conn.executemany(
            """INSERT INTO study_totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET n = n + excluded.n, total = total + excluded.total,
                   squares = squares + excluded.squares, hidden = hidden + excluded.hidden""",
            ((self._term_id, *key, owner, *sums) for key, (owner, sums) in self._rows.items()),
        )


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
