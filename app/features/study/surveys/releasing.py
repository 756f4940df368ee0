"""Moves pooled answers into the study's totals, once they can be told in blocks of five."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

import msgspec
from sqlite_utils import Database

from app.core.context import let_captions_pass, off_loop
from app.features.study import totals
from app.features.study.sums import Sums, collected, in_blocks, of_value
from app.features.study.surveys.answers import DIMENSIONS, Counts, Pool, decode_pool
from app.features.study.surveys.store import LEVEL, Question, Survey, questions_of, survey_where
from app.features.study.terms import Term
from app.features.study.withholding import Label, Labels, blocks_by_answer, blocks_of
from app.live.rules import SMALLEST_GROUP

PLACE = ("speakers", "setup", "course", "hall")
FURTHER_CUTS = (("speakers", "lang"), ("speakers", "delay_band"))
CHOICE = ("speakers", "option")

Blocks = list[tuple[Labels, Counts]]
Comment = tuple[int, Label, str]
"""Its question, course and text."""


def release_at_period_end(db: Database, present: Term, today: date) -> None:
    """While teaching goes on, a course's polls wait until nobody's group would have to be withheld."""
    sql = "SELECT DISTINCT survey_id, term_id, kind FROM survey_pools JOIN surveys s ON s.id = survey_id"
    for survey_id, term_id, kind in db.execute(sql).fetchall():
        is_over = term_id != present.id or present.ends_on < today
        if is_over or kind == "poll":
            _release(db, survey_id, term_id, only_ripe=not is_over)
    # What is left of a past term is too few ever to be shown.
    db.execute("DELETE FROM survey_pools WHERE term_id != ?", [present.id])


def release_closed_surveys(db: Database, now: float) -> None:
    """Those that take no answers any more, however that came about."""
    sql = "SELECT survey_id, term_id FROM survey_pools GROUP BY survey_id, term_id HAVING sum(n) >= ?"
    for survey_id, term_id in db.execute(sql, [SMALLEST_GROUP]).fetchall():
        if (survey := survey_where(db, "id = ?", survey_id)) and not survey.is_open(now):
            _release(db, survey_id, term_id)


def answers_at_least(db: Database, survey_id: int, term_id: int) -> int:
    """Rounded down to five, or else the count less the released answers would tell how few are waiting."""
    with totals.release_lock:
        released = totals.whole(db, term_id, totals.CAMPUS).of(f"survey:{survey_id}").n
        sql = "SELECT coalesce(sum(n), 0) FROM survey_pools WHERE survey_id = ? AND term_id = ?"
        count: int = released + db.execute(sql, [survey_id, term_id]).fetchone()[0]
    return max(released, count - count % SMALLEST_GROUP)


def _is_ripe(pool: Pool) -> bool:
    answered: Counter[tuple[object, str]] = Counter()
    for labels, counts in _cells(pool):
        for question, given in counts.items():
            answered[labels[0], question] += sum(given.values())
    return min(answered.values()) >= SMALLEST_GROUP


def _cells(pool: Pool) -> Iterator[tuple[Labels, Counts]]:
    return ((tuple(msgspec.json.decode(key)), counts) for key, counts in pool.items())


def _release(db: Database, survey_id: int, term_id: int, only_ripe: bool = False) -> None:
    with totals.release_lock:
        if not (survey := survey_where(db, "id = ?", survey_id)):  # its course was deleted meanwhile
            return
        sql = "SELECT rowid, counts FROM survey_pools WHERE survey_id = ? AND term_id = ?"
        pools, questions = (
            dict(db.execute(sql, [survey_id, term_id])),
            questions_of(db, survey_id, retired_too=True),
        )
        used, batches, comments = off_loop(_released, survey, questions, pools, only_ripe)
        with db.atomic():
            totals.queue(db, term_id, batches)
            sql = """INSERT INTO survey_comments SELECT ?, ?, ?3, ?
                     WHERE ?3 IS NULL OR ?3 IN (SELECT id FROM courses)"""
            db.conn.executemany(sql, ((term_id, *comment) for comment in comments))
            db.conn.executemany("DELETE FROM survey_pools WHERE rowid = ?", [(row_id,) for row_id in used])
        let_captions_pass()
        totals.add_queued(db)


def _released(
    survey: Survey, questions: Sequence[Question], pools: dict[int, str], only_ripe: bool
) -> tuple[list[int], list[bytes], list[Comment]]:
    """The pools that are used up, with what they add to the totals and the comments."""
    decoded = ((row_id, decode_pool(text)) for row_id, text in pools.items())
    due = {row_id: pool for row_id, pool in decoded if not only_ripe or _is_ripe(pool)}
    cells = [cell for pool in due.values() for cell in _cells(pool)]
    if sum(_people(counts) for _labels, counts in cells) < SMALLEST_GROUP:
        return [], [], []
    release, blocks, comments = totals.Release(), _in_blocks_of_people(cells, PLACE), list[Comment]()
    if survey.kind != "content":
        # The level tells who is a native speaker, so here the two cannot be cut apart.
        release.add(f"{LEVEL}:{survey.id}", CHOICE, in_blocks(_chosen(LEVEL, blocks)))
    for question in questions:
        if question.kind == "text":
            comments += _comments(question, blocks)
        elif question.kind == "choice" and question.correct is None:
            chosen = collected(_chosen(str(question.id), blocks))
            block_of = blocks_by_answer({labels: sums.n for labels, sums in chosen.items()})
            release.add(
                question.topic, CHOICE, collected((block, chosen[cell]) for cell, block in block_of.items())
            )
    for cut in (PLACE, *FURTHER_CUTS):
        _add_scores(release, survey, questions, cut, _in_blocks_of_people(cells, cut))
    return list(due), release.batches(), comments


def _people(counts: Counts) -> int:
    return sum(counts[LEVEL].values())


def _in_blocks_of_people(cells: Blocks, cut: Sequence[str]) -> Blocks:
    """Each question then only joins these blocks further, so that two questions cannot be subtracted."""
    columns = [DIMENSIONS.index(name) for name in cut]
    labelled = [(tuple(labels[column] for column in columns), counts) for labels, counts in cells]
    sizes: Counter[Labels] = Counter()
    for labels, counts in labelled:
        sizes[labels] += _people(counts)
    block_of = blocks_of(sizes)
    return [(block_of[labels], counts) for labels, counts in labelled]


def _add_scores(
    release: totals.Release, survey: Survey, questions: Sequence[Question], cut: Sequence[str], blocks: Blocks
) -> None:
    add = functools.partial(release.add, dimensions=cut, further_cut=cut != PLACE)
    people = collected((block, Sums(_people(counts))) for block, counts in blocks)
    if survey.kind != "content":
        add(f"survey:{survey.id}", blocks=people, not_by=cut)
    if survey.kind == "poll":
        add(totals.POLLED, blocks=people)
    for question in questions:
        if question.kind == "scale":
            # Never by course in one table, where it would read as a ranking of lecturers.
            add(question.topic, blocks=_scored(question, blocks), not_by=("course",))
        elif question.correct is not None:
            scored = _scored(question, blocks)
            add(question.topic, blocks=scored, scopes=("course",), not_by=cut)
            add(totals.UNDERSTANDING, blocks=scored, scopes=("campus", "lang"), not_by=cut)


def _given(question: str, blocks: Blocks) -> Iterator[tuple[Labels, str, int]]:
    for block, counts in blocks:
        for answer, times in counts.get(question, {}).items():
            yield block, answer, times


def _scored(question: Question, blocks: Blocks) -> dict[Labels, Sums]:
    def score(answer: str) -> int:
        return int(answer) if question.correct is None else int(answer) == question.correct

    given = _given(str(question.id), blocks)
    return in_blocks((block, of_value(score(answer), times)) for block, answer, times in given)


def _chosen(question: str, blocks: Blocks) -> Iterator[tuple[Labels, Sums]]:
    """An option is a group like any other. Within a course, nearly all would be too small."""
    return (((block[0], int(answer)), Sums(n)) for block, answer, n in _given(question, blocks))


def _comments(question: Question, blocks: Blocks) -> list[Comment]:
    """A comment keeps its course only where at least five of that course answered."""
    courses: defaultdict[str, list[Label]] = defaultdict(list)
    for block, text, times in _given(str(question.id), blocks):
        courses[text] += [block[PLACE.index("course")]] * times
    return [(question.id, course, text) for text in sorted(courses) for course in courses[text]]
