"""Timetables as tables: a row a lecture, or a row a weekly series."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from app.campus.bookings import LONGEST_BOOKING_S
from app.campus.importing.columns import Column, Header, read_header
from app.campus.importing.date_parsing import When, read_when
from app.campus.importing.entries import MOST_LECTURES, DateOrder, Entry, Reading
from app.core.files.subprocesses import Refusal
from app.core.files.tables import Row, Sheet
from app.core.i18n import N_
from engine.errors import AudimaxError
from engine.languages import language_code

MOST_TITLE_ROWS = 50
LONGEST_PAST_MIDNIGHT = timedelta(hours=6)
"""22:00 to 01:00 runs past midnight, but 14:00 to 12:00 is a mistake."""

_EMPTY = re.compile(r"[-–—]*|n/?a|null|none|nan|\\n", re.IGNORECASE)
_YES = r"yes|ja|true|wahr|x|1|是"
_CANCELLED = re.compile(
    r"cancel+ed|abgesagt|entf[aä]e?ll\w*|fällt aus|ausfall|storniert|gestrichen|已?取消|停课"
)
_TOTAL = re.compile(r"(grand |sub)?total|summe|gesamt|insgesamt|合计|总计", re.IGNORECASE)
_WEEKS = {
    0: r"once|single|none|no|never|nein|einzel\w*|einmalig|不重复",
    1: r"weekly|every week|yes|ja|wöch\w*\.?|woech\w*\.?|每周",
    2: r"bi-?weekly|fortnightly|every (2|two|other) weeks?"
    r"|14\W*t\w*\.?|(zwei|2\W*)wöch\w*\.?|alle (2|zwei) wochen|隔周|每两周",
}
_ADDRESS = re.compile(r"[\w.+'-]+@[\w.-]+\w")
_NOT_LECTURES = N_("These rows are taken for headings or totals, and left out: %(where)s.")


def read_sheets_into(sheets: list[Sheet], reading: Reading) -> None:
    usable = [(found, sheet) for sheet in sheets if (found := _find_header(sheet))]
    if not usable:
        missing = N_(
            "No row names the columns for title and date. Add one such as: title, hall, date, start, end."
        )
        raise Refusal(missing)
    if sheets[0].name is None:  # the separator that reveals most columns
        usable = [max(usable, key=lambda pair: sum(map(len, pair[0][1].values())))]
    for sheet in sheets:
        if sheet.name and all(sheet is not used for _found, used in usable):
            reading.note(N_("Sheets with no columns for title and date are left out: %(where)s."), sheet.name)
    for (number, header, names), sheet in usable:
        rows = (
            (number, row) for number, row in enumerate(sheet.rows, number + 1) if any(row) and row != names
        )
        prefix = f"{sheet.name}!" if sheet.name and len(sheets) > 1 else ""
        _Table(header, list(itertools.islice(rows, 2 * MOST_LECTURES)), prefix, reading).read()
        if next(rows, None):
            raise Refusal(N_("It has more than %(count)s lectures."), count=MOST_LECTURES)
        if sheet.open_quote:
            raise Refusal(N_("Row %(row)s: a quotation mark is never closed."), row=sheet.open_quote)


def _find_header(sheet: Sheet) -> tuple[int, Header, Row] | None:
    """What stands above it is a title."""
    for number, row in enumerate(itertools.islice(sheet.rows, MOST_TITLE_ROWS), 1):
        if header := read_header(row):
            return number, header, row
    return None


class _Table:
    def __init__(self, header: Header, rows: list[tuple[int, Row]], prefix: str, reading: Reading) -> None:
        self._header, self._rows, self._prefix, self._reading = header, rows, prefix, reading
        self._options = reading.options
        self._order = reading.options.date_order or self._evident_order()

    def read(self) -> None:
        for number, row in self._rows:
            where = f"{self._prefix}{number}"
            try:
                self._read_row(row, where)
            except Refusal as problem:
                if _is_heading(row):
                    self._reading.note(_NOT_LECTURES, where)
                else:
                    self._reading.problems.append(
                        Refusal(N_("Row %(row)s: %(cause)s"), row=where, cause=problem)
                    )
            self._reading.check_size()

    def _evident_order(self) -> DateOrder | None:
        """Day or month first, if only one of them makes sense of the dates and their weekdays."""
        misfits: dict[DateOrder, int] = {"dmy": 0, "mdy": 0}
        for cells in {(*self._cells(row, "start"), *self._cells(row, "end")) for _number, row in self._rows}:
            for order in misfits:
                try:
                    whens = [read_when(cell, order) for cell in cells]
                except Refusal:
                    misfits[order] += 1
                else:
                    days, weekdays = (
                        [d for w in whens for d in w.dates],
                        [d for w in whens for d in w.weekdays],
                    )
                    misfits[order] += (
                        len(set(days)) == len(weekdays) == 1 and days[0].weekday() != weekdays[0]
                    )
        return None if misfits["dmy"] == misfits["mdy"] else min(misfits, key=misfits.__getitem__)

    def _cells(self, row: Row, column: Column) -> list[str]:
        cells = (row[place] for place in self._header.get(column, ()) if place < len(row))
        return [cell for cell in cells if not _EMPTY.fullmatch(cell)]

    def _cell(self, row: Row, column: Column) -> str:
        """Of the best-named column alone: a lecturer's `Name` does not make up for an empty title."""
        place = self._header.get(column, [len(row)])[0]
        return row[place] if place < len(row) and not _EMPTY.fullmatch(row[place]) else ""

    def _when(self, row: Row, column: Column) -> When:
        whens = [read_when(cell, self._order) for cell in self._cells(row, column)]
        # A date's cell may carry midnight.
        timed = [when for when in whens if when.times and not (when.dates and when.times == (time(),))]
        dates, times = {when.dates for when in whens if when.dates}, {when.times for when in timed}
        if len(dates) > 1 or len(times) > 1:
            raise Refusal(N_("Its columns give different dates or times."))
        weekdays = tuple(day for when in whens for day in when.weekdays)
        midnight = (time(),) if column == "end" and any(when.times for when in whens) else ()
        return When(next(iter(dates), ()), next(iter(times), midnight), weekdays)

    def _read_row(self, row: Row, where: str) -> None:
        if re.fullmatch(_YES, self._cell(row, "whole_day").lower()):
            self._reading.note(N_("Rows that take a whole day are left out: %(where)s."), where)
            return
        start, end = self._when(row, "start"), self._when(row, "end")
        if not start.dates:
            raise Refusal(N_("The date is missing."))
        if not start.times:
            raise Refusal(N_("The time is missing."))
        first, last = start.dates[0], (end.dates or start.dates[1:] or (None,))[0]
        until = (end.times or start.times[1:] or (None,))[0]
        weeks = self._weeks(row, start, last)
        days = self._days(first, last, start.weekdays, weeks, where) if weeks else [first]
        if not weeks and start.weekdays not in ((), (first.weekday(),)):
            raise Refusal(N_("The weekday is not that of %(date)s."), date=first.isoformat())
        lecturers = "; ".join(self._cells(row, "lecturer"))
        status = self._cell(row, "status").lower()
        for day in days:
            starts_at = self._moment(day, start.times[0])
            if until is None:
                ends_at = starts_at + self._seconds(row, where)
            else:
                ends_at = self._end(day, None if weeks else last, start.times[0], until)
            if not 0 < ends_at - starts_at <= LONGEST_BOOKING_S:
                raise Refusal(N_("A lecture must end after it starts, and within a day."))
            entry = Entry(
                self._cell(row, "title"),
                self._cell(row, "hall") or self._options.hall,
                starts_at,
                ends_at,
                cancelled=bool(
                    _CANCELLED.fullmatch(status) or re.fullmatch(_YES, self._cell(row, "cancelled").lower())
                ),
                number=self._cell(row, "number"),
                lecturers=tuple(
                    _ADDRESS.findall(lecturers) or filter(None, re.split(r" ?[;/&] ?", lecturers))
                ),
                lang=self._language(row, where),
            )
            self._reading.add(entry)

    def _weeks(self, row: Row, start: When, last: date | None) -> int:
        """From one lecture to the next; 0 for a single one."""
        if repeat := self._cell(row, "repeat"):
            for weeks, words in _WEEKS.items():
                if re.fullmatch(words, repeat.lower()):
                    return weeks
            raise Refusal(N_("Write once, weekly or fortnightly in place of “%(value)s”."), value=repeat[:40])
        if last is None or (last - start.dates[0]).days <= 1:
            return 0
        if not start.weekdays:
            raise Refusal(
                N_("It spans several days. For a series, add a column for the weekday, or one named repeat.")
            )
        return 1

    def _days(
        self, first: date, last: date | None, weekdays: tuple[int, ...], weeks: int, where: str
    ) -> list[date]:
        days = []
        for weekday in set(weekdays or [first.weekday()]):
            begin = datetime.combine(
                first + timedelta((weekday - first.weekday()) % 7), time(), self._options.timezone
            )
            series: Iterator[datetime] = (begin + timedelta(weeks=n) for n in itertools.count(0, weeks))
            series = itertools.takewhile(lambda each: last is None or each.date() <= last, series)
            days += [each.date() for each in self._reading.bounded(series, begin, last is None, where)]
        if not days:
            raise Refusal(N_("It ends before it starts."))
        return sorted(days)

    def _end(self, day: date, last: date | None, begin: time, until: time) -> int:
        overnight = datetime.combine(day + timedelta(1), until, None) - datetime.combine(day, begin, None)
        return self._moment(last or day + timedelta(overnight <= LONGEST_PAST_MIDNIGHT), until)

    def _moment(self, day: date, clock: time) -> int:
        moment = datetime.combine(day, clock, clock.tzinfo or self._options.timezone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise Refusal(
                N_("The clocks change at %(time)s, so that time is skipped or repeated."),
                time=f"{moment:%Y-%m-%d %H:%M}",
            )
        return int(moment.timestamp())

    def _seconds(self, row: Row, where: str) -> int:
        typed = self._cell(row, "minutes") or self._cell(row, "hours")
        if not typed:
            self._reading.note(
                N_("These rows have no end, so they last %(minutes)s minutes: %(where)s."), where
            )
            return 60 * self._options.minutes
        text = typed.lower().replace(",", ".")
        if clock := re.fullmatch(r"(\d\d?) ?[:h] ?(\d\d)(?::00| ?min| ?h)?", text):
            return 3600 * int(clock[1]) + 60 * int(clock[2])
        if amount := re.fullmatch(
            r"(\d{1,4}(?:\.\d+)?) ?(?:(h|hrs?|hours?|std|stunden?|小时)|(m|min\w*|分钟))?\.?", text
        ):
            if amount[2] or not (amount[3] or self._cell(row, "minutes")):
                return round(3600 * float(amount[1]))
            if amount[3] or float(amount[1]) >= 10:  # a bare 2 may well be hours
                return round(60 * float(amount[1]))
        raise Refusal(N_("Write the length “%(value)s” as 90 min or 1.5 h."), value=typed[:40])

    def _language(self, row: Row, where: str) -> str | None:
        typed = self._cell(row, "lang")
        with contextlib.suppress(AudimaxError):
            own_names = {"deutsch": "de", "englisch": "en", "中文": "zh", "英语": "en", "德语": "de"}
            return language_code(own_names.get(typed.lower(), typed)) if typed else None
        self._reading.note(
            N_("The language in these rows is unknown, so the default holds: %(where)s."), where
        )
        return None


def _is_heading(row: Row) -> bool:
    """A total, or a single cell such as `Week 2`, but not a lecture typed with the wrong separator."""
    filled = [cell for cell in row if cell]
    if len(filled) == 1:
        return len(re.findall(r"[;,|]", filled[0])) < 2 or not re.search(r"\d", filled[0])
    return bool(_TOTAL.fullmatch(filled[0].rstrip(":")))
