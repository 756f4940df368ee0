"""A timetable file of any kind as entries: all of them, or else the rows that are wrong."""

import re
import zlib
from pathlib import Path

from msgspec import msgpack

from app.campus.importing.entries import Listing, Options, Reading
from app.core.files import tables
from app.core.files.subprocesses import Refusal, read_in_subprocess
from app.core.i18n import N_


def read_timetable(path: Path, name: str, options: Options) -> bytes:
    """Packed, since a server only passes it on, and making a term's entries would hold its captions."""
    return read_in_subprocess(name, read_packed, path, options)


def read_packed(path: Path, options: Options) -> bytes:
    return zlib.compress(msgpack.encode(read_here(path, options), enc_hook=lambda zone: zone.key), 1)


def unpacked(packed: bytes) -> Reading:
    return msgpack.decode(zlib.decompress(packed), type=Reading, dec_hook=lambda zone, key: zone(key))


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
        problems = Listing(reading.problems).shortened()
        raise Refusal(N_("Nothing was imported. %(problems)s"), problems=problems)
    if not (reading.entries or reading.whole_series or reading.notes()):
        raise Refusal(N_("It holds no lectures."))
    return reading
