"""Which models translate a pair, the best first."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.models.catalogue import Model
from engine.models.device import Device

PIVOT = "en"


class Leg(NamedTuple):
    model: str
    source: str
    target: str


Plan = tuple[Leg, ...]


class Ranking:
    def __init__(self, models: Iterable[Model], device: Device) -> None:
        self.models = {
            model.name: model
            for model in models
            if model.rank is not None and model.least_card_gb <= device.memory_gb
        }
        self._legs: dict[tuple[str, str], list[Leg]] = {}

    def plans(self, source: str, target: str) -> list[Plan]:
        if source == target:
            return []
        plans: list[Plan] = [(leg,) for leg in self._direct(source, target)]
        if PIVOT not in (source, target):
            plans += [
                (first, second)
                for first in self._direct(source, PIVOT)
                for second in self._direct(PIVOT, target)
                if first.model != second.model
            ]
        return sorted(plans, key=self._merit)

    def _direct(self, source: str, target: str) -> list[Leg]:
        if (source, target) not in self._legs:
            able = [model.name for model in self.models.values() if model.translates(source, target)]
            self._legs[source, target] = [Leg(name, source, target) for name in able]
        return self._legs[source, target]

    def _merit(self, plan: Plan) -> tuple[int, int, int]:
        ranks = [self.models[leg.model].rank or 0 for leg in plan]
        return max(ranks), len(plan), sum(ranks)
