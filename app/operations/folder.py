"""A command that is run without the server's --data must not quietly work on an empty campus."""

from pathlib import Path

import click

from engine.errors import AudimaxError


def require_data(data: Path) -> None:
    if _is_new(data):
        raise AudimaxError(f"There is no data in {data}: name the data folder with --data.")


def note_if_new(data: Path) -> None:
    if _is_new(data):
        click.echo(f"Starting with no data in {data}. For a server's data, pass its --data.", err=True)


def _is_new(data: Path) -> bool:
    return not (data / "audimax.db").is_file()
