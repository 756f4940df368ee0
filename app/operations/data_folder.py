"""Opening a data folder, with the tables of every layer and feature."""

from pathlib import Path

import click
from sqlite_utils import Database

from app.campus import schema as campus
from app.campus.accounts import schema as accounts
from app.campus.terms import schema as terms
from app.core.database import open_file
from app.features.classroom import schema as classroom
from app.features.editing import schema as editing
from app.features.languages import schema as languages
from app.features.quality import schema as quality
from app.features.recordings import schema as recordings
from app.features.slides import schema as slides
from app.features.staff import schema as staff
from app.features.study import schema as study
from app.features.study.surveys import schema as surveys
from app.lectures import schema as lectures
from app.operations import schema as operations
from engine.errors import AudimaxError

SCHEMAS = (
    accounts,
    campus,
    terms,
    lectures,
    classroom,
    editing,
    languages,
    quality,
    recordings,
    slides,
    staff,
    study,
    surveys,
    operations,
)
"""Each after those whose tables it refers to."""
TABLES = {name: rule for schema in SCHEMAS for name, rule in schema.TABLES.items()}


def open_database(data: Path) -> Database:
    """The main database, created and migrated as needed."""
    sets = [*(schema.migrations for schema in SCHEMAS), lectures.search_migrations]
    return open_file(data / "audimax.db", sets, all_sets=True)


def require_data(data: Path) -> None:
    """A command that is run without the server's --data must not quietly work on an empty campus."""
    if _is_new(data):
        raise AudimaxError(f"There is no data in {data}: name the data folder with --data.")


def note_if_new(data: Path) -> None:
    if _is_new(data):
        click.echo(f"Starting with no data in {data}. For a server's data, pass its --data.", err=True)


def _is_new(data: Path) -> bool:
    return not (data / "audimax.db").is_file()
