"""`audimax serve`. It stands above the other commands, since it puts the whole product together."""

from pathlib import Path

import click

from app.commands import data_option


@click.command()
@click.option("--demo", is_flag=True, help="Play a bundled lecture in a loop, with data of its own.")
@click.option(
    "--host", metavar="H", help="The address to listen on: 127.0.0.1, or 0.0.0.0 for other devices too."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="8000 by default; 0 for any free one."
)
@click.option(
    "--processes",
    type=click.IntRange(1, 64),
    metavar="N",
    help="Processes that share the readers. More than one needs AUDIMAX_REDIS_URL.",
)
@data_option
def serve(demo: bool, host: str | None, port: int | None, processes: int | None, data: Path | None) -> None:
    """Serve the pages and run the engine."""
    from gevent import monkey

    monkey.patch_all()

    from app import server
    from app.core.settings import load_settings

    settings = load_settings(host=host, port=port, processes=processes, data=data)
    if demo:
        settings.data /= "demo"
    server.serve(settings, demo)
