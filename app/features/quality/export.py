"""A task's ratings as a spreadsheet. That can take seconds, so `write` runs in a process of its own."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sqlite_utils import Database

from app.core.spreadsheets import Cell, to_csv, to_xlsx
from app.features.quality.results import Result, results
from app.features.quality.tasks import TIE, Task, answers_by_rater, items_of


def write(database: Path, task: Task, names: Sequence[str], kind: str) -> bytes:
    """`names` are the systems', in the reader's language."""
    with Database(database, execute_plugins=False) as db:
        rows = _rows(results(task.kind, items_of(db, task), answers_by_rater(db, task)), names)
    return to_csv(rows) if kind == "csv" else to_xlsx({"Ratings": rows})


def _rows(found: Mapping[str, Result], names: Sequence[str]) -> Iterator[list[Cell]]:
    """A row for each answer."""
    about = ["rater", "lecture", "line", "source"]
    if "preference" in found:
        yield [*about, "system_1", "translation_1", "system_2", "translation_2", "preferred"]
    else:
        yield [*about, "system", "translation", "question", "rating", "z"]
    for question, result in found.items():
        for rater, item, value, z in result.ratings:
            row: list[Cell] = [rater, item.lecture_id, item.line, item.source, names[item.system], item.text]
            if question == "preference":
                yield [*row, names[1], item.other, "tie" if value == TIE else names[value]]
            else:
                yield [*row, question, value, None if z is None else round(z, 4)]
