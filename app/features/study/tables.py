"""A table of the evaluation. The page, the report and the exports all show these same cells."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from babel.numbers import get_decimal_symbol, get_group_symbol

from app.core import spreadsheets
from app.core.i18n import _, current_locale
from app.features.study.sums import Estimate


class Linked(NamedTuple):
    text: str
    url: str


class Subtotal(str):
    """The name of a row that sums up others."""


Cell = str | float | Linked | Estimate | None
"""None stands for a figure that is withheld, and for one that nobody gave: the two look alike."""


class Column(NamedTuple):
    heading: str
    kind: Literal["text", "number", "estimate"] = "number"
    digits: int = 0
    on_page: bool = True


class Bars(NamedTuple):
    unit: str
    bars: Sequence[tuple[str, float | None]]

    @property
    def top(self) -> float:
        return max((value or 0 for _label, value in self.bars), default=0) or 1


class Mark(NamedTuple):
    label: str
    estimate: Estimate | None
    earlier: float | None = None


@dataclass
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    bars: Bars | None = None
    intervals: Sequence[tuple[str, Sequence[Mark]]] = ()
    """A chart of ratings for each question."""

    def exported(self) -> Iterator[list[spreadsheets.Cell]]:
        parts = (_("mean"), _("lower limit"), _("upper limit"), "n")
        yield [
            heading
            for column in self.columns
            for heading in (
                [f"{column.heading}: {part}" for part in parts]
                if column.kind == "estimate"
                else [column.heading]
            )
        ]
        for row in self.rows:
            yield [
                part for column, cell in zip(self.columns, row, strict=True) for part in _plain(column, cell)
            ]


def label(heading: str, on_page: bool = True) -> Column:
    return Column(heading, "text", on_page=on_page)


def estimate(heading: str) -> Column:
    return Column(heading, "estimate", 2)


def shown_number(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:,.{digits}f}".translate(_symbols(current_locale()))


def _plain(column: Column, cell: Cell) -> list[spreadsheets.Cell]:
    def rounded(value: float | None) -> float | None:
        return None if value is None else round(value, column.digits or None)

    if isinstance(cell, Estimate):
        return [rounded(cell.mean), rounded(cell.low), rounded(cell.high), cell.n]
    if isinstance(cell, Linked | str):
        return [cell.text if isinstance(cell, Linked) else str(cell)]
    return [None] * 4 if column.kind == "estimate" else [rounded(cell)]


@functools.cache
def _symbols(locale: str) -> dict[int, str]:
    return {ord(","): get_group_symbol(locale), ord("."): get_decimal_symbol(locale)}
