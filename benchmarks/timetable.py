"""Time and memory of `audimax timetable import`, and the pages of the campus that it fills.

    python benchmarks/timetable.py [--lectures 20000] [--kinds csv xlsx series.ics events.ics]

The targets: 20,000 lectures import in under 10 s, and the front page with 200 halls answers in
under 50 ms. The status is 1 if one is missed.
"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

from openpyxl import Workbook

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.harness import Campus, Clock

HALLS, WEEKS = 200, 16
KINDS = ["csv", "xlsx", "series.ics", "events.ics"]
IMPORT_TARGET_S, FRONT_PAGE_TARGET_MS = 10, 50


def courses(lectures):
    """Title, hall and first start of each weekly course. Up to 160,000 lectures, none clash."""
    monday = datetime.combine(date.today() - timedelta(date.today().weekday()), datetime.min.time())
    for number in range(lectures // WEEKS):
        slot, hall = divmod(number, HALLS)
        yield (
            f"Einführung {number}",
            f"Hörsaal {hall}",
            monday + timedelta(days=slot % 5, hours=8 + slot // 5),
        )


def write(path, lectures):
    weeks = [0] if path.name == "series.ics" else range(WEEKS)
    rows = [
        (title, hall, start + timedelta(weeks=week))
        for title, hall, start in courses(lectures)
        for week in weeks
    ]
    if path.suffix == ".ics":
        rule = f"RRULE:FREQ=WEEKLY;COUNT={WEEKS}\n" if len(weeks) == 1 else ""
        events = (
            f"BEGIN:VEVENT\nUID:{number}@example.edu\nDTSTAMP:20260101T000000Z\nSUMMARY:{title}\nLOCATION:{hall}\n"
            f"DTSTART;TZID=Europe/Berlin:{start:%Y%m%dT%H%M%S}\nDTEND;TZID=Europe/Berlin:{start:%Y%m%dT%H}4500\n"
            f"{rule}END:VEVENT\n"
            for number, (title, hall, start) in enumerate(rows)
        )
        path.write_text(f"BEGIN:VCALENDAR\n{''.join(events)}END:VCALENDAR\n", "utf-8", newline="\r\n")
        return
    table = [["Titel", "Raum", "Datum", "Von", "Bis"]]
    table += [
        [title, hall, start.date(), start.time(), start.time().replace(minute=45)]
        for title, hall, start in rows
    ]
    if path.name == "csv":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows(table)
    else:
        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
        book.save(path)


def run_import(path, data, expected):
    """Seconds from start to exit, and the peak memory of the larger process in MB."""
    command = [sys.executable, "-m", "app", "timetable", "import", path, "--data", data]
    began = time.perf_counter()
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"AUDIMAX_TIMEZONE": "Europe/Berlin"}
    )
    said, usage = process.stderr.read(), os.wait4(process.pid, 0)[2]
    assert expected in said, said[-500:]
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def time_pages(data):
    """Median milliseconds in the application, with no cache and no network."""
    admin = Campus(data, Clock(time.time())).person("admin", "administrator")
    medians = {}
    for path in (
        "/",
        "/staff",
        "/staff/halls",
        "/staff/courses",
        f"/staff/timetable?day={next(courses(WEEKS))[2].date()}",
    ):
        times = []
        for _run in range(21):
            began = time.perf_counter()
            assert admin.get(path).status_code == 200
            times.append(1000 * (time.perf_counter() - began))
        medians[path] = statistics.median(times)
        print(f"{path.partition('?')[0]:18}{medians[path]:6.1f} ms")
    return medians


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lectures", type=int, default=20_000)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    arguments = parser.parse_args()
    count, slowest = arguments.lectures // WEEKS * WEEKS, 0
    with tempfile.TemporaryDirectory() as folder:
        for kind in arguments.kinds:
            path, data = Path(folder, kind), Path(folder, f"data-{kind}")
            write(path, count)
            first, megabytes = run_import(path, data, f"Imported: {count} new")
            again, _megabytes = run_import(path, data, f"{count} unchanged")
            slowest = max(slowest, first, again)
            print(f"{kind:18}{first:6.1f} s, again {again:.1f} s, {megabytes:.0f} MB", flush=True)
        front_page = time_pages(data)["/"]
    return slowest > IMPORT_TARGET_S * max(count / 20_000, 1) or front_page > FRONT_PAGE_TARGET_MS


if __name__ == "__main__":
    sys.exit(main())
