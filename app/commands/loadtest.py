import json
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]

LABELS = {
    "readers": "Readers",
    "captions": "Captions received",
    "lost": "Captions lost",
    "p50_ms": "From engine to reader, median (ms)",
    "p99_ms": "  99th percentile",
    "max_ms": "  longest",
    "join_p50_ms": "From join link to text, median (ms)",
    "join_p99_ms": "  99th percentile",
    "join_max_ms": "  longest",
    "kb_per_reader": "Memory for each reader (KB)",
    "main_cores": "Cores used by the main process",
    "reader_cores": "Cores used by reader processes",
}


def _count(name: str, least: int, most: int | None, default: int, text: str) -> Callable[[Command], Command]:
    kind = click.IntRange(least, most)
    return click.option(name, type=kind, default=default, show_default=True, metavar="N", help=text)


@click.command()
@_count("--readers", 1, None, 1000, "Readers who are there from the start.")
@click.option(
    "--seconds",
    type=click.FloatRange(0.5, 3600),
    default=20,
    show_default=True,
    metavar="S",
    help="How long.",
)
@_count("--joiners", 0, None, 0, "More, who load the page within five seconds in mid-lecture.")
@_count("--halls", 1, 1000, 1, "Lectures that send audio and share the readers.")
@_count("--rate", 1, 50, 2, "Captions a second in each hall.")
@_count("--processes", 1, 64, 1, "As for serve. More than one needs AUDIMAX_REDIS_URL.")
@click.option("--json", "as_json", is_flag=True, help="Print one object.")
def loadtest(as_json: bool, **plan: Any) -> None:
    """Measure how many readers this machine carries, on a server of the test's own."""
    from app.loadtest.run import Plan, measure

    figures = measure(Plan(**plan))
    if as_json:
        click.echo(json.dumps(figures))
        return
    for name, value in figures.items():
        click.echo(f"{LABELS[name]:<38}{'none' if value is None else f'{value:,}':>10}")
