"""`audimax doctor`: what this machine can do, and what stands in its way."""

import os
import shutil
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import click

from app.commands import data_option
from engine.errors import AudimaxError

LEAST_FREE_GB = 3
MOST_HALLS = 500
LIBRARIES = ("ctranslate2", "faster-whisper", "onnxruntime", "sentencepiece", "av")

Finding = tuple[str, str]  # ok or note, and what was found


@click.command()
@data_option
@click.option(
    "--halls",
    type=click.IntRange(1, MOST_HALLS),
    help="Instead, play the bundled English lecture in so many halls at once, and report the delay.",
)
@click.option("--to", default="", help="With --halls, languages that each hall is read in, such as de,zh.")
@click.option("--json", "as_json", is_flag=True, help="With --halls, print one JSON object.")
def doctor(data: Path | None, halls: int | None, to: str, as_json: bool) -> None:
    """Check device, libraries, models, disk and microphone, and time this machine."""
    from app.core.settings import load_settings

    settings = load_settings(data=data)
    if halls:
        from app.operations.rehearsal import rehearse

        rehearse(settings, halls, to, as_json)
        return
    if to or as_json:
        raise AudimaxError("--to and --json belong to a trial: add --halls.")

    def libraries() -> Iterator[Finding]:
        yield "ok", ", ".join(f"{name} {version(name)}" for name in LIBRARIES)

    def disk() -> Iterator[Finding]:
        for folder in (settings.data, settings.models_dir):
            yield _free_space(folder)

    def speech() -> Iterator[Finding]:
        from engine.models.device import choose_device, usable_cores
        from engine.speech.loading import load, load_speech_model

        model = load_speech_model(settings, choose_device(settings))
        device = model.device
        where = "the GPU" if device.name == "cuda" else f"{usable_cores()} CPU cores"
        yield ("note" if device.note else "ok"), f"Runs on {where}, in {device.compute_type}. {device.note}"
        timed = [
            model,
            *([load(model.smaller, device, settings)] if model.smaller and not settings.speech_model else []),
        ]
        for each in timed:
            use = (
                ""
                if each is model
                else f" Set AUDIMAX_SPEECH_MODEL={each.name} to use it; it makes more mistakes."
            )
            yield (
                "ok",
                f"{each.name} takes {each.pass_s * 1000:.0f} ms of work for a pass. "
                f"Halls at once: about {each.capacity}; try it with --halls.{use}",
            )

    def translation() -> Iterator[Finding]:
        from engine.models.device import choose_device
        from engine.translation.service import TranslationService

        service = TranslationService(settings, choose_device(settings), lambda _: None)
        routes = service.routes()
        service.stop()
        if not routes:
            raise AudimaxError(
                "No translation model is stored, and none can be fetched: see `audimax models`."
            )
        yield "ok", f"{len(routes)} language pairs are on offer; `audimax models` says by which models."

    failed = [
        check.__name__ for check in (libraries, disk, speech, translation, microphone) if not _run(check)
    ]
    if failed:
        raise AudimaxError(f"These checks failed: {', '.join(failed)}.")


def microphone() -> Iterator[Finding]:
    """Only lists devices: nothing is recorded."""
    needed_by = "Only `audimax capture` needs one here; the lecturer's page uses the browser's."
    try:
        import sounddevice
    except OSError:
        yield "note", f"PortAudio is not installed (libportaudio2), so no sound card is seen. {needed_by}"
        return
    names = [device["name"] for device in sounddevice.query_devices() if device["max_input_channels"]]
    yield ("ok", ", ".join(names)) if names else ("note", f"No microphone was found. {needed_by}")


def _run(check: Callable[[], Iterator[Finding]]) -> bool:
    try:
        for verdict, text in check():
            click.echo(f"{verdict:<5} {check.__name__:<12} {text.strip()}")
    except (AudimaxError, ImportError) as error:
        click.echo(f"{'FAIL':<5} {check.__name__:<12} {error}")
        return False
    return True


def _free_space(folder: Path) -> Finding:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise AudimaxError(f"{folder} cannot be written to.")
    free_gb = shutil.disk_usage(existing).free / 1e9
    if free_gb < LEAST_FREE_GB:
        return (
            "note",
            f"{folder} has only {free_gb:.1f} GB free; fetching a model takes up to {LEAST_FREE_GB}.",
        )
    return "ok", f"{folder} has {free_gb:.0f} GB free."
