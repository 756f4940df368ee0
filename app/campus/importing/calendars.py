"""iCalendar (RFC 5545): series, their exceptions, and moved and cancelled events."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from dateutil.rrule import rrulestr
from icalendar import Calendar

from app.campus.bookings import LONGEST_BOOKING_S
from app.campus.importing.entries import YEARS, Entry, Reading
from app.campus.importing.zones import zone_named
from app.core.files.subprocesses import Refusal
from app.core.files.tables import cleaned
from app.core.i18n import N_

Event = Any
"""An icalendar component, whose properties are of many types."""

_TIMING = {"DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID"}
# Parsing is slow, and descriptions and attendees are most of a real file.
_NEEDED = re.compile(
    rf"({'|'.join(_TIMING)}|BEGIN|END|METHOD|UID|SEQUENCE|SUMMARY|LOCATION|STATUS|EXRULE|TZID|TZNAME"
    r"|TZOFFSETFROM|TZOFFSETTO|X-WR-TIMEZONE|X-MICROSOFT-CDO-ALLDAYEVENT)[;:]",
    re.IGNORECASE,
)
_WHOLE_DAYS = N_("Events that take a whole day or longer are left out: %(where)s.")


def read_calendar(text: str, reading: Reading) -> None:
    if not re.search(r"END:VCALENDAR\W*$", text[-2000:], re.IGNORECASE):
        raise Refusal(N_("It breaks off before END:VCALENDAR."))
    lines = re.sub(r"\n[ \t]", "", re.sub(r"\r\n?", "\n", text)).split("\n")
    try:
        calendars = Calendar.from_ical(
            "\n".join(map(str.rstrip, filter(_NEEDED.match, lines))).encode(), multiple=True
        )
    except ValueError as error:
        raise Refusal(N_("It is no valid iCalendar file: %(cause)s"), cause=str(error)[:200]) from None
    for calendar in calendars:
        by_uid: defaultdict[object, list[Event]] = defaultdict(list)
        for event in calendar.walk("VEVENT"):
            by_uid[_text(event, "UID") or id(event)].append(event)
        for events in by_uid.values():
            try:
                _Series(calendar, events, reading).read()
            except Refusal as problem:
                where = N_("Event %(title)s: %(cause)s")
                reading.problems.append(Refusal(where, title=_label(events[0]), cause=problem))
            reading.check_size()


class _Series:
    """The events that share a UID."""

    def __init__(self, calendar: Event, events: list[Event], reading: Reading) -> None:
        self._reading, self._events = reading, sorted(events, key=lambda event: event.sequence)
        self._called_off = _text(calendar, "METHOD").upper() == "CANCEL"
        self._calendar_zone = _text(calendar, "X-WR-TIMEZONE")
        self._uid = _text(events[0], "UID") or None

    def read(self) -> None:
        for event in self._events:
            for name, cause in event.errors:
                if name is None or name.upper() in _TIMING:
                    raise Refusal(N_("%(name)s cannot be read."), name=name or cause[:120])
        masters = [event for event in self._events if "RECURRENCE-ID" not in event]
        # A later version replaces an earlier one. Some programs give different events one UID, though.
        masters = [event for event in masters if event.sequence == masters[-1].sequence]
        if masters and self._uid:
            self._reading.whole_series.add(self._uid)
        changes = {
            self._moment(event, "RECURRENCE-ID", masters[0] if masters else None): event
            for event in self._events
            if "RECURRENCE-ID" in event
        }
        void: set[datetime] = set()
        for master in masters:
            void |= self._expand(master, changes)
        for occurrence, change in changes.items():
            if occurrence not in void:
                self._add_changed(change, masters[0] if masters else change, occurrence)

    def _expand(self, master: Event, changes: dict[datetime, Event]) -> set[datetime]:
        """Adds the lectures with no event of their own. Returns the changes that are void."""
        if "DTSTART" not in master and self._is_cancelled(master):
            return set(changes)
        if self._takes_whole_days(master):
            return set()
        first = self._moment(master, "DTSTART")
        excluded = {self._placed(*each, first) for each in _listed(master, "EXDATE")}
        usual = self._length(master)
        lengths = dict.fromkeys(self._repetitions(master, first), usual)
        for value, zone in _listed(master, "RDATE"):
            begin, end = value if isinstance(value, tuple) else (value, usual)
            start = self._placed(begin, zone, first)
            lengths[start] = end if isinstance(end, timedelta) else self._placed(end, zone, first) - start
        source, shift, length_since = master, timedelta(), None
        stamps = {moment.timestamp(): event for moment, event in changes.items()}
        skipped = {moment.timestamp() for moment in excluded}
        for start in sorted(lengths):
            if change := stamps.get(start.timestamp()):
                if change["RECURRENCE-ID"].params.get("RANGE", "").upper() == "THISANDFUTURE":
                    moved = self._moment(change, "DTSTART", master) if "DTSTART" in change else start
                    source, shift = change, moved.astimezone(first.tzinfo) - start
                    length_since = self._length(change)
            elif start.timestamp() not in skipped:
                self._add(source, master, start + shift, length_since or lengths[start], start)
        return {moment for moment in changes if moment.timestamp() in skipped}

    def _repetitions(self, master: Event, first: datetime) -> Iterator[datetime]:
        """On the zone's wall clock, so a lecture keeps its hour across the change to summer time."""
        yield first
        if "EXRULE" in master:
            raise Refusal(N_("%(name)s cannot be read."), name="EXRULE")
        for rule in _all(master, "RRULE"):
            parts = {name: value for name, value in rule.items() if name not in ("UNTIL", "COUNT")}
            if str(parts.get("FREQ")).upper().strip("[']") in ("SECONDLY", "MINUTELY"):
                raise Refusal(N_("It repeats more often than hourly."))
            try:
                if int(parts.get("INTERVAL", [1])[0]) < 1:
                    raise ValueError
                later = (
                    each
                    for each in rrulestr(type(rule)(parts).to_ical().decode(), dtstart=first)
                    if each > first
                )
            except (ValueError, TypeError):
                raise Refusal(N_("%(name)s cannot be read."), name="RRULE") from None
            count, until = max(rule.get("COUNT", [0])[0], 0), rule.get("UNTIL", [None])[0]
            starts: Iterator[datetime] = itertools.islice(later, count - 1 if count else None)
            if until:
                last = self._placed(
                    until, None, datetime.combine(first, time.max, first.tzinfo), checked=False
                )
                starts = itertools.takewhile(last.__ge__, starts)
            yield from self._reading.bounded(starts, first, not (count or until), _label(master))

    def _add_changed(self, change: Event, master: Event, occurrence: datetime) -> None:
        if "DTSTART" not in change:
            self._add(change, master, occurrence, self._length(master), occurrence)
        elif not self._takes_whole_days(change):
            start = self._moment(change, "DTSTART", master)
            timed = change if "DTEND" in change or "DURATION" in change else master
            self._add(change, master, start, self._length(timed), occurrence)

    def _add(
        self, event: Event, master: Event, start: datetime, length: timedelta, occurrence: datetime
    ) -> None:
        starts_at = int(start.timestamp())
        if length.total_seconds() >= LONGEST_BOOKING_S:
            self._reading.note(_WHOLE_DAYS, _label(event))
            return
        entry = Entry(
            _text(event, "SUMMARY") or _text(master, "SUMMARY"),
            _text(event, "LOCATION") or _text(master, "LOCATION") or self._reading.options.hall,
            starts_at,
            starts_at + int(length.total_seconds()),
            self._is_cancelled(event) or self._is_cancelled(master),
            self._uid,
            int(occurrence.timestamp()),
        )
        self._reading.add(entry)

    def _is_cancelled(self, event: Event) -> bool:
        return self._called_off or _text(event, "STATUS").upper() in ("CANCELLED", "CANCELED")

    def _takes_whole_days(self, event: Event) -> bool:
        whole = not isinstance(_one(event, "DTSTART").dt, datetime)
        if whole := whole or _text(event, "X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE":
            self._reading.note(_WHOLE_DAYS, _label(event))
        return whole

    def _length(self, event: Event) -> timedelta:
        length = timedelta()
        if "DTEND" in event and "DTSTART" in event:
            begin = self._moment(event, "DTSTART")
            length = timedelta(seconds=self._moment(event, "DTEND", event).timestamp() - begin.timestamp())
        elif "DURATION" in event:
            length = _one(event, "DURATION").dt
        if not isinstance(length, timedelta) or length < timedelta():
            raise Refusal(N_("It ends before it starts."))
        if not length:
            self._reading.note(N_("Events with no end last %(minutes)s minutes: %(where)s."), _label(event))
        return length or timedelta(minutes=self._reading.options.minutes)

    def _moment(self, event: Event, name: str, master: Event = None) -> datetime:
        """A time of `event`. What it leaves open, zone or time of day, is that of the master's start."""
        value = _one(event, name)
        like = self._moment(master, "DTSTART") if master and "DTSTART" in master else None
        return self._placed(value.dt, value.params.get("TZID"), like)

    def _placed(
        self, value: object, zone: str | None, like: datetime | None, checked: bool = True
    ) -> datetime:
        if not isinstance(value, date) or (checked and value.year not in YEARS):
            raise Refusal(N_("%(value)s is not a lecture’s date."), value=str(value)[:40])
        moment = (
            value if isinstance(value, datetime) else datetime.combine(value, like.time() if like else time())
        )
        return moment if moment.tzinfo else moment.replace(tzinfo=self._zone(zone, like))

    def _zone(self, named: str | None, like: datetime | None) -> tzinfo | None:
        if like and not named:
            return like.tzinfo
        name = named or self._calendar_zone
        return zone_named(name) if name else self._reading.options.timezone


def _all(event: Event, name: str) -> list[Any]:
    values = event.get(name, [])
    return values if isinstance(values, list) else [values]


def _one(event: Event, name: str) -> Any:
    values = _all(event, name)
    if len(values) != 1:
        raise Refusal(N_("It needs exactly one %(name)s."), name=name)
    return values[0]


def _listed(event: Event, name: str) -> list[tuple[Any, str | None]]:
    """The values of EXDATE or RDATE, each with the name of its zone."""
    return [(each.dt, line.params.get("TZID")) for line in _all(event, name) for each in line.dts]


def _text(event: Event, name: str) -> str:
    return cleaned(str(next(iter(_all(event, name)), "")))


def _label(event: Event) -> str:
    return f"“{(_text(event, 'SUMMARY') or _text(event, 'UID'))[:60]}”"
