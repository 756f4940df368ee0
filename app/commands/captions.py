"""`audimax captions`: the engine alone, on a file or on live audio."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path

import click
import msgspec

from engine.caption import SAMPLE_RATE, Caption
from engine.errors import AudimaxError
from engine.formats import WRITERS
from engine.languages import expected_with, language_code, language_codes

LONGEST_RUSH_S = 3.0
"""A pipe holds two seconds. More at the start comes from a file, whose delay would mean nothing."""


class LiveInput(BufferedIOBase):
    """Standard input, with a clock that starts where its audio does."""

    def __init__(self) -> None:
        # A descriptor of our own: Python aborts at exit if a thread is still reading sys.stdin.
        self._descriptor = os.dup(0)
        self._first_read = self._head_start_s = self._audio_s = 0.0

    def read1(self, size: int = 4096, /) -> bytes:
        chunk = os.read(self._descriptor, size)
        self._first_read = self._first_read or time.monotonic()
        self._audio_s += len(chunk) / (2 * SAMPLE_RATE)
        if (elapsed := time.monotonic() - self._first_read) < 1:  # what waited in the pipe has come by then
            self._head_start_s = max(self._head_start_s, self._audio_s - elapsed)
        return chunk

    def seconds_since_start(self) -> float | None:
        if self._head_start_s > LONGEST_RUSH_S:
            return None
        return time.monotonic() - self._first_read + self._head_start_s


@click.command()
@click.argument("source", type=click.Path(allow_dash=True))
@click.option(
    "--lang",
    required=True,
    envvar="AUDIMAX_LANG",
    help="Such as de or de,fr, the main one first. English is always expected.",
)
@click.option("--to", default="", envvar="AUDIMAX_TO", help="Languages to translate into, such as en,fr.")
@click.option("--speech-model", metavar="M", help="A Whisper model: a hub name or a folder.")
@click.option("--translation-model", metavar="M", help="A translation model: a hub name or a folder.")
@click.option(
    "--slides", type=click.Path(path_type=Path), help="Slides or notes whose terms steer the captions."
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["jsonl", *WRITERS], case_sensitive=False),
    default="jsonl",
    envvar="AUDIMAX_FORMAT",
    show_default=True,
    help="All but jsonl hold the --to language, or else the words as spoken.",
)
def captions(
    source: str,
    lang: str,
    to: str,
    speech_model: str | None,
    translation_model: str | None,
    slides: Path | None,
    format_: str,
) -> None:
    """Caption SOURCE: an audio or video file, or - for live 16 kHz mono s16le."""
    lang, *others = (language_code(code) for code in lang.strip(", ").split(","))
    wanted = language_codes(to)
    if format_ != "jsonl" and len(wanted) > 1:
        raise AudimaxError(f"--format {format_} holds one language, but --to names {len(wanted)}.")
    logging.basicConfig(format="%(message)s")

    from app.campus.terms.reading import glossary_from_slides
    from engine.bus.messages import StreamOptions
    from engine.captioning import caption_live, caption_recording
    from engine.settings import EngineSettings

    given = {"speech_model": speech_model, "translation_model": translation_model}
    settings = EngineSettings().model_copy(update={name: value for name, value in given.items() if value})
    glossary = glossary_from_slides(slides, lang) if slides else ()
    options = StreamOptions(lang, wanted, glossary, expected=expected_with(lang, *others))
    audio = LiveInput() if source == "-" else None
    if audio:
        lines = caption_live(audio, options, settings, lambda news: click.echo(news, err=True))
        click.echo('{"ready": true}', err=format_ != "jsonl")
    else:
        lines = caption_recording(Path(source), options, settings)
    if format_ == "jsonl":
        output = _jsonl(lines, audio)
    else:
        shown = wanted[0] if wanted else lang
        finals = (line for line in lines if line.final and (line.lang == shown or not wanted))
        output = WRITERS[format_](finals, shown, "live" if source == "-" else Path(source).stem)
    for text in output:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


def _jsonl(lines: Iterable[Caption], audio: LiveInput | None) -> Iterator[str]:
    for seq, caption in enumerate(lines, 1):
        row = {"seq": seq, **msgspec.to_builtins(caption)}
        if audio and (seen := audio.seconds_since_start()) is not None:
            row["seen"] = round(seen, 3)
        yield msgspec.json.encode(row).decode() + "\n"
