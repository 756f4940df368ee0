"""`audimax timetable`: import and list bookings. Changes reach a running server at once."""

import json
import time
from datetime import datetime
from pathlib import Path
from typing import Literal

import click

from app.commands import data_option

DAY = click.DateTime(["%Y-%m-%d", "%d.%m.%Y"])


@click.group()
def timetable() -> None:
    """Import and list the timetable."""


@timetable.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--hall", metavar="NAME", default="", help="The hall for lectures that name none.")
@click.option(
    "--lang", default="en", show_default=True, help="The spoken language of new courses that name none."
)
@click.option(
    "--minutes",
    type=click.IntRange(1, 1440),
    default=90,
    show_default=True,
    help="The length of lectures with no end.",
)
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"], case_sensitive=False), help="How to read 01/02/2027."
)
@click.option("--dry-run", is_flag=True, help="List what would change, and change nothing.")
@data_option
def import_file(
    file: Path,
    hall: str,
    lang: str,
    minutes: int,
    date_order: Literal["dmy", "mdy"] | None,
    dry_run: bool,
    data: Path | None,
) -> None:
    """Import an iCalendar, CSV or XLSX file: all of it, or else nothing. Importing again updates."""
    from app.campus.importing.entries import Options
    from app.campus.importing.plan import OUTCOMES, Line, import_timetable
    from app.campus.importing.reading import read_timetable, unpacked
    from app.core.files.tables import cleaned
    from app.core.settings import load_settings
    from app.operations.data_folder import note_if_new, open_database
    from engine.languages import language_code

    settings, lang = load_settings(data=data), language_code(lang)
    packed = read_timetable(
        file, file.name, Options(settings.timezone, time.time(), cleaned(hall), minutes, date_order)
    )
    note_if_new(settings.data)
    open_database(settings.data).close()  # creates or migrates it
    plan = import_timetable(settings.data, unpacked(packed), file.name, lang, preview=dry_run)

    def described(line: Line) -> str:
        start, end = (
            datetime.fromtimestamp(each, settings.timezone) for each in (line.starts_at, line.ends_at)
        )
        return f"{start:%Y-%m-%d %H:%M}-{end:%H:%M}\t{plan.directory.hall_names[line.hall_id]}\t{line.title}"

    if dry_run and (changes := [line for line in plan.lines if line.outcome != "unchanged"]):
        click.echo("\n".join(f"{line.outcome}\t{described(line)}" for line in changes))
    report = plan.notes()
    report += [
        f"Clash: {described(one)} overlaps {described(other)}".replace("\t", ", ")
        for one, other in plan.clashes
    ]
    counts = ", ".join(f"{plan.counts[outcome]} {outcome}" for outcome in OUTCOMES)
    report.append(f"{'Nothing was changed. It would be' if dry_run else 'Imported'}: {counts}.")
    click.echo("\n".join(report), err=True)


@timetable.command("list")
@click.option("--from", "first", type=DAY, metavar="DATE", help="The first day; today by default.")
@click.option(
    "--until", "last", type=DAY, metavar="DATE", help="The last day, which is included; by default none."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@data_option
def list_bookings(first: datetime | None, last: datetime | None, as_json: bool, data: Path | None) -> None:
    """The lectures that begin on these days, without the cancelled ones."""
    from app.campus.bookings import select_bookings
    from app.campus.importing.steps import between_imports
    from app.core.settings import load_settings
    from app.operations.data_folder import note_if_new, open_database

    settings = load_settings(data=data)
    zone = settings.timezone
    if first and last and last < first:
        raise click.UsageError("--until is before --from.")
    first = first or datetime.combine(datetime.now(zone), datetime.min.time())
    end = last.replace(hour=23, minute=59, second=59, tzinfo=zone).timestamp() if last else float("inf")
    note_if_new(settings.data)
    with open_database(settings.data) as db, between_imports(settings.data):
        found = select_bookings(
            db,
            "b.starts_at BETWEEN ? AND ? AND NOT b.cancelled",
            [first.replace(tzinfo=zone).timestamp(), end],
        )
    rows = [
        {
            "title": each.title,
            "hall": each.hall_name,
            "start": datetime.fromtimestamp(each.starts_at, zone).isoformat(),
            "end": datetime.fromtimestamp(each.ends_at, zone).isoformat(),
        }
        for each in found
    ]
    if as_json:
        click.echo(json.dumps(rows, ensure_ascii=False))
    elif rows:
        click.echo("\n".join("{start}\t{end}\t{hall}\t{title}".format_map(row) for row in rows))
