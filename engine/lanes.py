"""How a process spends its cores or its card: on which copy of the model, and on how many passes at once."""

import logging
import math
import threading
from collections.abc import Callable

from engine.errors import AudimaxError
from engine.models.device import usable_cores
from engine.settings import EngineSettings
from engine.speech.loading import SpeechModel, load
from engine.speech.whisper import Whisper

log = logging.getLogger(__name__)

CARD_BATCH = 24
LONGEST_ON_ONE_CORE_S, AIMED_PASS_S = 1.2, 0.6
"""A model whose pass takes longer gets several cores for each. After a restart the timing is a cold one."""


class Lanes:
    """On a processor, one hall gets all cores. The decoder gains nothing from a second core, though, so
    several halls get a core each, on a copy of the model that is loaded when first needed.
    """

    def __init__(self, model: SpeechModel, settings: EngineSettings) -> None:
        self.model, self._settings = model, settings
        self._on_card = model.device.name == "cuda"
        is_quick = self._on_card or model.pass_s <= LONGEST_ON_ONE_CORE_S
        self._threads = 1 if is_quick else math.ceil(model.pass_s / AIMED_PASS_S)
        self.most = model.whisper.workers if self._on_card else max(1, usable_cores() // self._threads)
        self.largest_batch = CARD_BATCH if self._on_card else 1
        """On a processor a batch saves little, and each of its halls waits for the whole."""
        self._copies: dict[str, Whisper | None] = {}

    def expect(self, halls: int) -> None:
        if halls > 1 and self.most > 1 and not self._on_card:
            self._load("narrow", lambda: self.model.whisper.copy(self._threads, self.most))

    def count(self, speaking: int) -> int:
        return self.most if self._on_card or (speaking > 1 and self._copies.get("narrow")) else 1

    def whisper(self, speaking: int, smaller: bool) -> Whisper:
        if smaller and (name := self.model.smaller):
            if "smaller" not in self._copies:
                log.warning("%s does not keep up; %s will stand in while that lasts.", self.model.name, name)
            self._load("smaller", lambda: load(name, self.model.device, self._settings, live=False).whisper)
            if copy := self._copies["smaller"]:
                return copy
        return (self._copies.get("narrow") if speaking > 1 else None) or self.model.whisper

    def work_s(self, cpu_s: float, lane_s: float, busy_s: float) -> float:
        """For how long the whole device would have been taken, given the process's and its passes' times.

        A processor's time includes translation. Its lanes' time shows where other programs take the cores.
        """
        return busy_s if self._on_card else max(cpu_s / usable_cores(), lane_s / self.most)

    def _load(self, role: str, make: Callable[[], Whisper]) -> None:
        def run() -> None:
            try:
                self._copies[role] = make()
            except AudimaxError as error:
                log.warning("%s", error)

        if role not in self._copies:
            self._copies[role] = None
            threading.Thread(target=run, daemon=True).start()
