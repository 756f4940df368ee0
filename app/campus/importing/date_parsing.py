"""Dates, times and weekdays as offices type them, in English, German and Chinese."""

import functools
import re
import unicodedata
from dataclasses import dataclass
from datetime import date, time, timedelta, timezone, tzinfo

from babel import Locale

from app.campus.importing.entries import YEARS, DateOrder
from app.core.files.subprocesses import Refusal
from app.core.i18n import N_

_SPREADSHEET_EPOCH = date(1899, 12, 30)
_ACADEMIC_QUARTER = 15

_MONTH, _DAY, _YEAR = (
    r"(?P<month>[a-zä]{3,9})\.?",
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?",
    r"(?P<year>\d{4}|\d\d)",
)
_DATES = [
    re.compile(rf"(?<![\d:]){pattern}(?![\d:])")
    for pattern in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?: ?日|t(?=\d)|\.)?",
        r"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?<!\d\.)(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        rf"(?<!\.)(?P<one>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark){_YEAR}",
        rf"{_DAY}(?: of)?[-/ ]?{_MONTH}[-/, ]*{_YEAR}",
        rf"\b{_MONTH}[- ]?{_DAY}[-, ]+{_YEAR}",
    )
]
_CLOCK = re.compile(
    r"(?P<before>上午|下午|晚上)? ?(?P<hour>\d\d?)"
    r"(?:[:.h点时]?(?P<minute>\d\d)分?(?::(?P<second>\d\d)(?:\.\d+)?)?)?"
    r" ?(?:uhr|hrs?|h|点|时)? ?(?P<after>[ap]\.? ?m\b\.?)? ?(?P<tempore>[cs]\.? ?t\b\.?)?"
)
_OFFSET = re.compile(r" ?(?:z|utc|gmt|(?:utc|gmt)?([+-])(\d\d)(?::?(\d\d))?)$")
# In `2027-01-04 10:00-12:00`, the last part is the end and no offset.
_WITH_OFFSET = re.compile(
    r"\d{4}-\d\d-\d\d(?:t[\d:.]+ ?[+-]\d\d(?::?\d\d)?| \d\d:\d\d(?::[\d.]+ ?[+-]| ?\+)\d\d(?::?\d\d)?)$"
    r"|.*\d ?(?:z|utc|gmt)$"
)
_FILLERS = re.compile(r"\b(?:at|um|von|from|ab|den|to|bis|until|till|and|und)\b|[-–—~至到,;/&+@()]")


@dataclass(frozen=True)
class When:
    """What a cell says. Two dates or two times are a range."""

    dates: tuple[date, ...] = ()
    times: tuple[time, ...] = ()
    weekdays: tuple[int, ...] = ()


@functools.lru_cache(50_000)
def read_when(cell: str, order: DateOrder | None) -> When:
    text = unicodedata.normalize("NFKC", cell).lower().lstrip("'")
    try:
        if len(text) > 80 or re.fullmatch(r"\D*\d\d?\.\d\d?\.", text):  # 14.01. lacks its year
            raise ValueError
        return _from_spreadsheet(text) or _from_words(text, order)
    except (ValueError, KeyError):
        raise Refusal(N_("“%(value)s” is not a date or time."), value=cell[:40]) from None


def _from_spreadsheet(text: str) -> When | None:
    """A cell that has lost its format counts days, with the time as their fraction."""
    if not re.fullmatch(r"[3-7]\d{4}([.,]\d+)?|0[.,](\d{3,}|5|25|75)", text):
        return None
    days, minutes = divmod(round(float(text.replace(",", ".")) * 24 * 60), 24 * 60)
    return When(
        (_SPREADSHEET_EPOCH + timedelta(days),) if days else (),
        (time(*divmod(minutes, 60)),) if minutes else (),
    )


def _from_words(text: str, order: DateOrder | None) -> When:
    zone = None
    if _WITH_OFFSET.match(text) and (offset := _OFFSET.search(text)):
        shift = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        text, zone = text[: offset.start()], timezone(-shift if offset[1] == "-" else shift)
    text = re.sub(r"(?<=\d)t(?=\d)", " ", text)
    dates = []
    for pattern in _DATES:
        for match in pattern.finditer(text):
            dates.append((match.start(), _date(match, order)))
            text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    clocks = list(_CLOCK.finditer(text))
    rest = _CLOCK.sub(" ", text)
    if re.search(r"\w\.? ?[-–] ?\w", rest) or len(clocks) > 2 or len(dates) > 2:
        raise ValueError("a range of weekdays, or a list")
    if len(clocks) == 2 and not re.search(
        r"[-–—~至到]|to|bis|til", text[clocks[0].end() : clocks[1].start()]
    ):
        raise ValueError("two numbers that are no range")
    weekdays = [_weekdays()[word] for word in _FILLERS.sub(" ", rest).replace(".", " ").split()]
    return When(tuple(day for _place, day in sorted(dates)), _times(clocks, zone), tuple(weekdays))


def _date(match: re.Match[str], order: DateOrder | None) -> date:
    parts = match.groupdict()
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    if year not in YEARS:
        raise ValueError
    if "one" not in parts:
        month = int(parts["month"]) if parts["month"].isdigit() else _months()[parts["month"]]
        return date(year, month, int(parts["day"]))
    one, other = int(parts["one"]), int(parts["other"])
    if order is None and one != other and max(one, other) <= 12:
        raise Refusal(
            N_("“%(value)s” can be day/month or month/day. Say which (--date-order dmy or mdy)."),
            value=match[0],
        )
    return (
        date(year, other, one) if order == "dmy" or (order is None and one > 12) else date(year, one, other)
    )


def _times(clocks: list[re.Match[str]], zone: tzinfo | None) -> tuple[time, ...]:
    times: list[time] = []
    for clock in reversed(clocks):
        hour, minute, half = int(clock["hour"]), int(clock["minute"] or 0), clock["before"] or clock["after"]
        if half:
            if hour > 12 and (clock["after"] or half == "上午"):
                raise ValueError
            hour = hour % 12 + (0 if half[0] in "a上" else 12)
        elif (times and clocks[1]["after"] and hour + 12 <= times[0].hour) or (
            clocks[0]["before"] in ("下午", "晚上") and hour < 12
        ):  # 2-4 pm
            hour += 12
        if clock is clocks[0] and not minute and (clocks[-1]["tempore"] or clock["tempore"] or "s")[0] == "c":
            minute = _ACADEMIC_QUARTER
        hour = 0 if (hour, minute) == (24, 0) else hour
        times.insert(0, time(hour, minute, int(clock["second"] or 0), tzinfo=zone))
    return tuple(times)


@functools.cache
def _months() -> dict[str, int]:
    names = _names("months", ("en", "de", "de_AT"))
    return names | {name[:3]: number for name, number in names.items()} | {"sept": 9, "mrz": 3, "maerz": 3}


@functools.cache
def _weekdays() -> dict[str, int]:
    names = _names("days", ("en", "de", "zh"))
    return names | {f"{name}s": day for name, day in names.items()} | {"thur": 3, "thurs": 3}


def _names(kind: str, locales: tuple[str, ...]) -> dict[str, int]:
    return {
        name.lower().rstrip("."): number
        for locale in locales
        for width, names in getattr(Locale.parse(locale), kind)["format"].items()
        if width != "narrow"
        for number, name in names.items()
    }
