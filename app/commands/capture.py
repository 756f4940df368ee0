"""`audimax capture`: runs unattended on a hall's computer."""

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from engine.errors import AudimaxError

if TYPE_CHECKING:
    from app.capture.sources import Source

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
CHECK_SECONDS = 3


@click.command(context_settings={"auto_envvar_prefix": "AUDIMAX"})
@click.argument("source", required=False, envvar="AUDIMAX_SOURCE")
@click.option("--server", metavar="URL", help="Such as https://captions.example.edu.")
@click.option("--key-file", type=FILE, help="Holds the hall's key, unless AUDIMAX_HALL_KEY does.")
@click.option(
    "--device",
    envvar="AUDIMAX_SOUND_DEVICE",
    allow_from_autoenv=False,
    help="A sound card's number, or part of its name.",
)
@click.option(
    "--channel", type=click.IntRange(1), help="One of its channels; by default the first two, mixed."
)
@click.option("--take-over", is_flag=True, help="Push out another computer that is connected for this hall.")
@click.option("--ca-file", type=FILE, help="The certificate of the authority that signed the server's.")
@click.option("--allow-http", is_flag=True, help="Send the key and the sound unencrypted to another machine.")
@click.option("--list-devices", is_flag=True, help="List the sound cards.")
@click.option("--check", is_flag=True, help="Listen for three seconds and print the level. Nothing is sent.")
def capture(
    source: str | None,
    server: str | None,
    key_file: Path | None,
    device: str | None,
    channel: int | None,
    take_over: bool,
    ca_file: Path | None,
    allow_http: bool,
    list_devices: bool,
    check: bool,
) -> None:
    """Send a hall's sound during the lectures whose lecturers have consented.

    SOURCE is a file, or a stream such as rtsp://..., rtmp://... or srt://...; by default a sound card.
    """
    import logging
    import signal

    from app.capture.computer import HallComputer
    from app.capture.sources import choose_source, portaudio

    if source and (device or channel):
        raise click.UsageError("--device and --channel are for a sound card, so leave out SOURCE.")
    if list_devices:
        inputs = [about for about in portaudio().query_devices() if about["max_input_channels"]]
        if not inputs:
            raise AudimaxError("There is no sound input.")
        click.echo(
            "\n".join("{index}\t{name}\t{max_input_channels} channels".format_map(about) for about in inputs)
        )
    elif check:
        _check(choose_source(source, device, channel))
    else:
        address, key = _address(server, allow_http), _key(key_file)
        computer = HallComputer(address, key, choose_source(source, device, channel), take_over, ca_file)
        logging.basicConfig(format="%(asctime)s %(message)s", level=logging.CRITICAL)
        logging.getLogger("app").setLevel(logging.INFO)
        signal.signal(signal.SIGTERM, lambda *_signal: computer.stop())
        computer.run()


def _address(server: str | None, allow_http: bool) -> str:
    if not server:
        raise click.UsageError("Name the server with --server or AUDIMAX_SERVER.")
    try:
        parts = urlsplit(server if "://" in server else f"https://{server}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise click.UsageError(f"{server} is not an address such as https://captions.example.edu.") from None
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1") and not allow_http:
        raise AudimaxError(
            f"{server} would get the key and the sound unencrypted. Use https, or pass --allow-http."
        )
    return f"{parts.scheme}://{parts.netloc}"


def _key(key_file: Path | None) -> str:
    """It is no option of its own, since other users can read a command line."""
    key = (
        key_file.read_text("utf-8-sig", "replace") if key_file else os.environ.get("AUDIMAX_HALL_KEY", "")
    ).strip()
    if not key:
        raise AudimaxError(
            "Give the hall's key in --key-file or AUDIMAX_HALL_KEY. The staff pages create it."
        )
    return key


def _check(source: "Source") -> None:
    import contextlib
    import itertools

    import numpy as np

    from app.capture.sources import CHUNK_SAMPLES
    from engine.caption import SAMPLE_RATE

    with contextlib.closing(source.listen()) as audio:
        pcm = b"".join(itertools.islice(audio, CHECK_SECONDS * SAMPLE_RATE // CHUNK_SAMPLES))
    peak = np.abs(np.frombuffer(pcm, "<i2") / 32768).max(initial=0)
    if not peak:
        raise AudimaxError(f"{source.name} is silent. Is it muted?")
    click.echo(f"{source.name}: peak {20 * np.log10(peak):.0f} dBFS{', clipping' if peak > 0.99 else ''}")
