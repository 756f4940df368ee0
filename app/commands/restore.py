from datetime import datetime
from pathlib import Path

import click

from app.commands import data_option


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_option
def restore(file: Path, data: Path | None) -> None:
    """Go back to the backup in FILE. What was deleted or withdrawn since stays so."""
    from app.core.settings import load_settings
    from app.operations.restore import restore_backup

    settings = load_settings(data=data)
    done = restore_backup(file, settings.data)
    made_at = datetime.fromtimestamp(done.made_at, settings.timezone)
    said = [f"Restored the backup of {made_at:%Y-%m-%d %H:%M} into {settings.data}."]
    if done.deletions_known:
        said.append("What was deleted, cut, withdrawn or revoked since then has stayed so.")
    else:
        said.append("No later data of this campus was there, so anything deleted since then is back.")
    if done.set_aside:
        said.append(f"The data from before is in {done.set_aside}. Delete that once you have checked.")
    click.echo("\n".join(said), err=True)
