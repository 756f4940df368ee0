"""Moves pooled answers into the study's totals, once they can be told in blocks of five."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date

import msgspec
from sqlite_utils import Database

from app.features.study import totals
from app.features.study.sums import Sums, collected, in_blocks, of_value
from app.features.study.surveys.answers import DIMENSIONS, Counts, Pool, decode_pool
from app.features.study.surveys.store import LEVEL, Question, Survey, questions_of, survey_where
from app.features.study.terms import Term
from app.features.study.withholding import Labels, blocks_of
from app.live.rules import SMALLEST_GROUP

PLACE = ("speakers", "setup", "course", "hall")
FURTHER_CUTS = (("speakers", "lang"), ("speakers", "delay_band"))

Blocks = list[tuple[Labels, Counts]]


def release_at_period_end(db: Database, present: Term, today: date) -> None:
    """While teaching goes on, a course's polls wait until nobody's group would have to be withheld."""
    for survey_id, term_id in db.execute("SELECT DISTINCT survey_id, term_id FROM survey_pools").fetchall():
        survey = survey_where(db, "id = ?", survey_id)
        assert survey
        if term_id != present.id or present.ends_on < today:
            _release(db, survey, term_id, lambda _pool: True)
        elif survey.kind == "poll":
            _release(db, survey, term_id, _is_ripe)
    # What is left of a past term is too few ever to be shown.
    db.execute("DELETE FROM survey_pools WHERE term_id != ?", [present.id])


def release_closed_surveys(db: Database, now: float) -> None:
    sql = """SELECT survey_id, term_id FROM survey_pools JOIN surveys s ON s.id = survey_id
             WHERE closes_at <= ? GROUP BY survey_id, term_id HAVING sum(n) >= ? LIMIT 5"""
    for survey_id, term_id in db.execute(sql, [now, SMALLEST_GROUP]).fetchall():
        survey = survey_where(db, "id = ?", survey_id)
        assert survey
        with db.atomic():
            _release(db, survey, term_id, lambda _pool: True)


def _is_ripe(pool: Pool) -> bool:
    answered: Counter[tuple[object, str]] = Counter()
    for labels, counts in _cells(pool):
        for question, given in counts.items():
            answered[labels[0], question] += sum(given.values())
    return min(answered.values()) >= SMALLEST_GROUP


def _cells(pool: Pool) -> Iterator[tuple[Labels, Counts]]:
    return ((tuple(msgspec.json.decode(key)), counts) for key, counts in pool.items())


def _release(db: Database, survey: Survey, term_id: int, is_due: Callable[[Pool], bool]) -> None:
    sql = "SELECT rowid, counts FROM survey_pools WHERE survey_id = ? AND term_id = ?"
    pools = {row_id: decode_pool(text) for row_id, text in db.execute(sql, [survey.id, term_id])}
    due = {row_id: pool for row_id, pool in pools.items() if is_due(pool)}
    cells = [cell for pool in due.values() for cell in _cells(pool)]
    if sum(_people(counts) for _labels, counts in cells) < SMALLEST_GROUP:
        return
    release, questions = totals.Release(term_id), questions_of(db, survey.id, retired_too=True)
    blocks = _in_blocks_of_people(cells, PLACE)
    if survey.kind != "content":
        _add_choices(release, f"{LEVEL}:{survey.id}", LEVEL, blocks)
    for question in questions:
        if question.kind == "text":
            _add_comments(db, term_id, question, blocks)
        elif question.kind == "choice" and question.correct is None:
            _add_choices(release, question.topic, str(question.id), blocks)
    for cut in (PLACE, *FURTHER_CUTS):
        _add_scores(release, survey, questions, cut, _in_blocks_of_people(cells, cut))
    release.write(db)
    db.conn.executemany("DELETE FROM survey_pools WHERE rowid = ?", [(row_id,) for row_id in due])


def _people(counts: Counts) -> int:
    return sum(counts[LEVEL].values())


def _in_blocks_of_people(cells: Blocks, cut: Sequence[str]) -> Blocks:
    """Each question then only joins these blocks further, so that two questions cannot be subtracted."""
    columns = [DIMENSIONS.index(name) for name in cut]
    labelled = [(tuple(labels[column] for column in columns), counts) for labels, counts in cells]
    sizes: Counter[Labels] = Counter()
    for labels, counts in labelled:
        sizes[labels] += _people(counts)
    kept = blocks_of(sizes)
    return [(kept[labels], counts) for labels, counts in labelled]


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


def _add_choices(release: totals.Release, topic: str, question: str, blocks: Blocks) -> None:
    """An option is a group like any other. Within a course, nearly all would be too small."""
    chosen = (((block[0], int(answer)), Sums(n)) for block, answer, n in _given(question, blocks))
    release.add(topic, ("speakers", "option"), in_blocks(chosen))


def _add_comments(db: Database, term_id: int, question: Question, blocks: Blocks) -> None:
    """A comment keeps its course only where at least five of that course answered."""
    comments: defaultdict[str, list[object]] = defaultdict(list)
    for block, text, times in _given(str(question.id), blocks):
        comments[text] += [block[PLACE.index("course")]] * times
    rows = ((term_id, question.id, course, text) for text in sorted(comments) for course in comments[text])
    db.conn.executemany("INSERT INTO survey_comments VALUES (?, ?, ?, ?)", rows)
