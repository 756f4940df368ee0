"""Time zones that a calendar names without defining them, as Outlook does."""

import functools
import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from icalendar.timezone import tzp

from app.core.files.subprocesses import Refusal
from app.core.i18n import N_

_LABEL = re.compile(r"\(?(?:UTC|GMT) ?(?:([+-])(\d\d?)(?:[:.]?(\d\d))?)?\)?(.*)")


@functools.cache
def zone_named(name: str) -> tzinfo:
    """From an IANA or Windows name, or a label such as `(UTC+01:00) Amsterdam, Berlin, Bern`."""
    if zone := tzp.timezone(name):
        return zone
    if label := _LABEL.fullmatch(name):
        sign, hours, minutes, places = label.groups()
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
        if not places.strip():
            return timezone(offset)
        # The label's offset is the winter's: the places say when summer time is.
        for place in re.split(r"[,;:]", re.sub(r"\(.*\)", "", places)):
            for zone in _zones_of(place.strip()):
                if offset == min(
                    datetime(2025, month, 1, tzinfo=zone).utcoffset() or timedelta() for month in (1, 7)
                ):
                    return zone
    raise Refusal(N_("The time zone %(name)s is unknown."), name=name[:80])


def _zones_of(place: str) -> list[tzinfo]:
    city = "/" + {"Beijing": "Shanghai", "New Delhi": "Kolkata"}.get(place, place).replace(" ", "_")
    windows = tzp.timezone(place.replace(" Time", " Standard Time")) if place.endswith(" Time") else None
    return (
        [windows]
        if windows
        else [ZoneInfo(name) for name in sorted(available_timezones()) if name.endswith(city)]
    )
