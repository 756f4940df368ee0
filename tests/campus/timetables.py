"""Timetable files, and importing them without the child process that a real import reads in."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from app.campus import bookings
from app.campus.importing.entries import Options
from app.campus.importing.plan import import_timetable
from app.campus.importing.reading import read_here
from app.core.files.subprocesses import Refusal
from app.operations.data_folder import open_database
from tests.support.harness import MONDAY_TEN

BERLIN = ZoneInfo("Europe/Berlin")
HEADER = "title,hall,date,start,end\n"


def calendar(*events, head=""):
    """Each event is its properties, separated by spaces. An underscore stands for a space."""
    body = "".join(f"BEGIN:VEVENT {event} END:VEVENT " for event in events)
    return (
        "\r\n".join(f"BEGIN:VCALENDAR VERSION:2.0 {head} {body} END:VCALENDAR".split()).replace("_", " ")
        + "\r\n"
    )


def shown(title, hall, starts_at, ends_at):
    start, end = (datetime.fromtimestamp(each, BERLIN) for each in (starts_at, ends_at))
    return f"{title}|{hall}|{start:%Y-%m-%d %H:%M}-{end:%H:%M}"


class Importer:
    def __init__(self, folder):
        self.folder, self.db = folder, open_database(folder)

    def reading(self, content, name="timetable", **options):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_here(path, Options(BERLIN, MONDAY_TEN, **options))

    def read(self, content, **options):
        entries = sorted(self.reading(content, **options).entries, key=lambda entry: entry.starts_at)
        return [shown(e.title, e.hall, e.starts_at, e.ends_at) for e in entries if not e.cancelled]

    def refusal(self, content, **options):
        with pytest.raises(Refusal) as refused:
            self.reading(content, **options)
        return str(refused.value)

    def take(self, content, name="timetable", preview=False, **options):
        return import_timetable(self.folder, self.reading(content, name, **options), name, "en", preview)

    def booked(self):
        found = bookings.select_bookings(self.db, "NOT b.cancelled", [])
        return {each.id: shown(each.title, each.hall_name, each.starts_at, each.ends_at) for each in found}
