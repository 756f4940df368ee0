"""A timetable file of any kind as entries: all of them, or else the rows that are wrong."""

import re
from pathlib import Path

from app.campus.importing.entries import Listing, Options, Reading
from app.core.files import tables
from app.core.files.subprocesses import Refusal, read_in_subprocess
from app.core.i18n import N_


def read_timetable(path: Path, name: str, options: Options) -> Reading:
    return read_in_subprocess(name, read_here, path, options)


def read_here(path: Path, options: Options) -> Reading:
    reading = Reading(options)
    # A calendar's long lines are folded, by some programs in the middle of a character.
    if re.match(rb"(\xef\xbb\xbf|\s)*BEGIN:VCALENDAR", content := path.read_bytes(), re.IGNORECASE):
        content = re.sub(rb"\r?\n[ \t]", b"", content)
    text = None if tables.is_workbook(path) else tables.decoded(content)
    if text and re.match(r"\s*BEGIN:VCALENDAR", text, re.IGNORECASE):
        from app.campus.importing.calendars import read_calendar

        read_calendar(text.strip(), reading)
    else:
        from app.campus.importing.sheets import read_sheets_into

        read_sheets_into(tables.split_text(text) if text else tables.read_sheets(path), reading)
    if reading.problems:
        raise Refusal(N_("Nothing was imported. %(problems)s"), problems=Listing(reading.problems, " "))
    if not (reading.entries or reading.whole_series or reading.notes()):
        raise Refusal(N_("It holds no lectures."))
    return reading
