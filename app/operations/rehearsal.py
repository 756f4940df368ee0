"""`audimax doctor --halls`: what readers would get from this machine under a given load."""

import json
from typing import Any

import click

from app.live.demo import RECORDING
from engine import trial
from engine.audio import read_audio
from engine.languages import english_name, language_codes
from engine.settings import EngineSettings

SPOKEN = "en"
KEEPS_UP_FROM = 0.85
"""Of the time. When all halls begin at once, some catch up for their first ten seconds."""


def rehearse(settings: EngineSettings, halls: int, to: str, as_json: bool) -> None:
    targets = tuple(lang for lang in language_codes(to) if lang != SPOKEN)
    pcm = b"".join(read_audio(RECORDING))
    seconds = round(len(pcm) / 32_000)
    click.echo(f"Once the models are warm, this takes {seconds} s. Run nothing else meanwhile.", err=True)
    # Each begins elsewhere in the lecture, or all would pause at once and share their translations.
    starts = (2 * (hall * len(pcm) // 2 // halls) for hall in range(halls))
    played = trial.play(settings, [(SPOKEN, pcm[start:] + pcm[:start]) for start in starts], targets)
    models = {route.target: route.models for route in played.ready.routes if route.source == SPOKEN}
    report: dict[str, Any] = {
        "halls": halls,
        "device": played.ready.device,
        "speech_model": played.ready.speech_model,
        "kept_up": played.paces["live"] >= KEEPS_UP_FROM * played.paces.total(),
        "delay": trial.figures(played, SPOKEN, SPOKEN),
        "translation_lag": {
            lang: trial.figures(played, SPOKEN, lang) | {"models": models.get(lang, ())} for lang in targets
        },
        "cores": played.cores,
        "memory_mb": played.memory_mb,
        "card_memory_mb": played.card_memory_mb,
    }
    click.echo(json.dumps(report) if as_json else _in_words(report))


def _in_words(report: dict[str, Any]) -> str:
    def timing(name: str, figures: dict[str, float]) -> str:
        return (
            f"{name}: {figures['mean_s']} s behind the speech, and {figures['slowest_hall_s']} s in the "
            f"slowest hall. 95% of words came within {figures['p95_s']} s. Flicker: {figures['flicker']}."
        )

    card = f", and {report['card_memory_mb']} MB on the GPU" if report["card_memory_mb"] else ""
    return "\n".join(
        [
            f"Halls: {report['halls']}, with {report['speech_model']} on {report['device']}. "
            + ("The engine kept up." if report["kept_up"] else "The engine fell behind: try fewer."),
            timing("Transcript", report["delay"]),
            *(
                timing(f"{english_name(lang)}, by {' and '.join(figures['models'])}", figures)
                for lang, figures in report["translation_lag"].items()
            ),
            f"It used {report['cores']} cores and {report['memory_mb']} MB of memory{card}.",
        ]
    )
