from datetime import datetime
from pathlib import Path

import click

from app.commands import data_option


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@data_option
def backup(file: Path, data: Path | None) -> None:
    """Save the stored data in FILE, also during lectures. In a folder, the file is named by its time."""
    from app.core.settings import load_settings
    from app.operations.backup import write_backup

    settings = load_settings(data=data)
    if file.is_dir():
        file /= f"audimax-{datetime.now(settings.timezone):%Y-%m-%d-%H%M%S}.zip"
    write_backup(settings.data, file)
    click.echo(file)
