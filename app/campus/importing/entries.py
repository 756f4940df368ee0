"""What a timetable file says, whatever its format."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from msgspec import Struct

from app.core.files.subprocesses import Refusal
from app.core.i18n import N_

DateOrder = Literal["dmy", "mdy"]

DEFAULT_MINUTES = 90
MOST_LECTURES = 250_000
LONGEST_NAME = 200
MOST_NAMED = 5
"""Of a file's problems, and of the examples in a note."""
YEAR = timedelta(days=365)
LONGEST_SERIES = 5 * YEAR
YEARS = range(1990, 2100)


class Entry(Struct, frozen=True, gc=False):
    """One lecture."""

    title: str
    hall: str
    starts_at: int
    ends_at: int
    cancelled: bool = False
    uid: str | None = None
    occurrence: int | None = None
    """Where its series had it, before any move."""
    number: str = ""
    lecturers: tuple[str, ...] = ()
    """Addresses or names."""
    lang: str | None = None


@dataclass(frozen=True)
class Options:
    timezone: ZoneInfo
    now: float
    hall: str = ""
    """For lectures that name none."""
    minutes: int = DEFAULT_MINUTES
    """For lectures with no end."""
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Listing:
    """Some items and the number of the others, put into words only when shown."""

    items: list[object]

    def shortened(self) -> list[object]:
        shown, others = self.items[:MOST_NAMED], len(self.items) - MOST_NAMED
        return [*shown, Refusal(N_("(and %(count)s more)"), count=others)] if others > 0 else shown

    def __str__(self) -> str:
        words = [str(item) for item in self.shortened()]
        return " ".join([", ".join(words[:MOST_NAMED]), *words[MOST_NAMED:]])


@dataclass
class Reading:
    options: Options
    entries: list[Entry] = field(default_factory=list)
    whole_series: set[str] = field(default_factory=set)
    """UIDs of which the file has every lecture."""
    problems: list[object] = field(default_factory=list)
    noted: dict[str, dict[str, None]] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        if not entry.cancelled:
            if not entry.title:
                raise Refusal(N_("The title is missing."))
            if not entry.hall:
                raise Refusal(N_("The hall is missing. Name one for all such lectures (--hall)."))
        if max(len(entry.title), len(entry.hall), len(entry.number)) > LONGEST_NAME:
            raise Refusal(N_("A title or hall may have %(count)s characters at most."), count=LONGEST_NAME)
        self.entries.append(entry)

    def check_size(self) -> None:
        if len(self.entries) > MOST_LECTURES:
            raise Refusal(N_("It has more than %(count)s lectures."), count=MOST_LECTURES)

    def note(self, message: str, where: str) -> None:
        """What was assumed or left out. `message` has `where` in it."""
        self.noted.setdefault(message, {})[where] = None

    def notes(self) -> list[str]:
        return worded(self.noted, self.options.minutes)

    def bounded(
        self, starts: Iterable[datetime], first: datetime, endless: bool, where: str
    ) -> Iterator[datetime]:
        """A series without end is taken up to a year from now, and none for longer than five."""
        since = max(first.timestamp(), self.options.now)
        horizon = since + (YEAR if endless else LONGEST_SERIES).total_seconds()
        for start in itertools.islice(starts, MOST_LECTURES + 1):
            if start.timestamp() > horizon:
                cut = N_("Series without an end are imported for one year ahead: %(where)s.")
                self.note(cut if endless else N_("Series are cut off after five years: %(where)s."), where)
                return
            yield start


def worded(noted: Mapping[str, Iterable[str]], minutes: int) -> list[str]:
    """Each message with the places that it is about."""
    return [
        str(Refusal(message, where=Listing(list(places)), minutes=minutes))
        for message, places in noted.items()
    ]


def folded(name: str) -> str:
    """What two spellings of one name have in common."""
    return name.casefold()
