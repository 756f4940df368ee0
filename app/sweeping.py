"""Housekeeping that a feature wants done at the start and each hour."""

from collections.abc import Callable

from flask import Flask

from app.context import now
from app.live import signals
from app.live.service import live

EVERY_S = 3600


def sweep_hourly(app: Flask, *sweeps: Callable[[], None]) -> None:
    due = 0.0

    def tick(_sender: object) -> None:
        nonlocal due
        if now() >= due:
            due = now() + EVERY_S
            for sweep in sweeps:
                sweep()

    app.extensions.setdefault("sweepers", []).append(tick)  # a signal holds its receivers only weakly
    signals.ticked.connect(tick, live())
