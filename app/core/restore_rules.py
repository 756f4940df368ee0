"""What becomes of a table when a backup is restored over later data. Each owner's schema.py declares it."""

from typing import Literal, NamedTuple


class Table(NamedTuple):
    """Every column outside the primary key stands in one of the first two, with spaces between them."""

    as_backed_up: str = ""
    as_now: str = ""
    """The columns by which somebody takes a right or a text back. They keep today's values."""
    rows: Literal["without_deleted", "as_backed_up", "as_now"] = "without_deleted"
    """`as_backed_up` is for rows that go by themselves, and `as_now` for those that take something back."""
