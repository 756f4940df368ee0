"""Finds lines through the index, newest lecture first, and reads no further than one page needs."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby

from sqlite_utils import Database

from app.core.context import let_captions_pass
from app.features.archive.query import Query, Term
from app.lectures.records import IS_KEPT, Lecture, get_lecture
from app.lectures.search_index import LINE_IDS
from app.lectures.transcript import KeptLine, kept_lines

PAGE_LECTURES, LINES_SHOWN = 10, 3
MOST_LINES_READ = 3000
"""For one page. Only a phrase of common words that is itself rare gets this far."""
FIRST_CHUNK, LARGEST_CHUNK, LINES_AT_ONCE = 12, 400, 200

_IN = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Found:
    lecture: Lecture
    lines: list[KeptLine]
    """For each matching line, the words as spoken, or else the translation that matched."""
    has_more: bool


@dataclass(frozen=True)
class Page:
    found: list[Found]
    last_searched: int | None
    """The lecture after which the next page begins; None if there are no older matches."""


def search(db: Database, query: Query, course_ids: Collection[int], after: int | None = None) -> Page:
    sql = f"""SELECT id, course_id FROM lectures WHERE course_id {_IN} AND {IS_KEPT} AND keep_text
              AND (started_at, id) < (coalesce((SELECT started_at FROM lectures WHERE id = ?2), 1e99), ?2)
              ORDER BY started_at DESC, id DESC"""
    lectures = db.execute(sql, [json.dumps(list(course_ids)), after]).fetchall()
    found: list[Found] = []
    lines_read = 0
    for lecture_id, line_ids in _candidates(db, query, lectures):
        if len(found) == PAGE_LECTURES or lines_read > MOST_LINES_READ:
            return Page(found, after)
        lines, read = _matching(db, query, lecture_id, line_ids, LINES_SHOWN + 1)
        if lines and (lecture := get_lecture(db, lecture_id)):
            found.append(Found(lecture, lines[:LINES_SHOWN], len(lines) > LINES_SHOWN))
        lines_read, after = lines_read + read, lecture_id
    return Page(found, None)


def search_lecture(db: Database, query: Query, lecture: Lecture) -> Page:
    """Every match in one lecture."""
    for _id, line_ids in _candidates(db, query, [(lecture.id, lecture.course_id)]):
        if lines := _matching(db, query, lecture.id, line_ids, len(line_ids))[0]:
            return Page([Found(lecture, lines, False)], None)
    return Page([], None)


def _candidates(
    db: Database, query: Query, lectures: list[tuple[int, int]]
) -> Iterator[tuple[int, list[int]]]:
    """The lectures, in their order, with the lines that are in the index under every term."""
    start, size = 0, FIRST_CHUNK
    while chunk := dict(lectures[start : start + size]):
        lines: dict[int, set[int]] = {}
        for term in query.terms:
            lines = _lines_with(db, term, chunk, lines)
            chunk = {lecture_id: course_id for lecture_id, course_id in chunk.items() if lecture_id in lines}
        for lecture_id in chunk:
            yield lecture_id, sorted(lines[lecture_id])
        start, size = start + size, min(4 * size, LARGEST_CHUNK)
        let_captions_pass()


def _lines_with(
    db: Database, term: Term, lectures: dict[int, int], among: dict[int, set[int]]
) -> dict[int, set[int]]:
    """By lecture. `lectures` gives the course of each; `among`, unless empty, the lines to choose from."""
    sql = f"""SELECT lecture_id, lines FROM search_words
              WHERE course_id {_IN} AND word BETWEEN ? AND ? AND +lecture_id {_IN}"""
    last = term.word + "\U0010ffff" if term.is_stem else term.word
    lines: dict[int, set[int]] = {}
    parameters = [json.dumps(list(set(lectures.values()))), term.word, last, json.dumps(list(lectures))]
    for lecture_id, packed in db.execute(sql, parameters):
        ids = LINE_IDS.decode(packed)
        if kept := among[lecture_id].intersection(ids) if among else ids:
            lines.setdefault(lecture_id, set()).update(kept)
    return lines


def _matching(
    db: Database, query: Query, lecture_id: int, line_ids: list[int], enough: int
) -> tuple[list[KeptLine], int]:
    """The index knows neither word order nor languages, so the texts decide. Also: how many were read."""
    matching: list[KeptLine] = []
    read, size = 0, min(enough, LINES_AT_ONCE)
    while len(matching) < enough and (ids := line_ids[read : read + size]):
        if size == LINES_AT_ONCE:
            let_captions_pass()
        for _id, versions in groupby(kept_lines(db, lecture_id, ids, words=False), lambda line: line.id):
            if line := next((each for each in versions if query.matches(each.text)), None):
                matching.append(line)
        read, size = read + len(ids), min(4 * size, LINES_AT_ONCE)
    return matching, read
