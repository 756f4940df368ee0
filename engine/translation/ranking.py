"""Which models translate a pair, the best first. docs/models.md gives the reasons for these figures."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.models.catalogue import Model
from engine.models.device import Device

PIVOT = "en"
SCORED = 1
"""The rank within which published scores decide."""
USABLE_FROM, SOUND_FROM = 35, 45
DENSE_SCRIPTS = {"zh": 1.6, "ja": 1.6, "ko": 1.6}
"""chrF counts runs of up to six characters, so an equally good translation into these scores far less."""
SOURCE_WEIGHT = 0.2
"""A pair without English scores about chrF(English to target) × (chrF(source to English) / 100) ^ this."""
# The points that a route must gain to be preferred although it is slower, or its score only an estimate.
SECOND_LEG_COSTS = ESTIMATE_COSTS = 2
LARGE_COSTS = {"cpu": 3.0, "cuda": 1.5}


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
        self._large_costs = LARGE_COSTS[device.name]
        self._legs: dict[tuple[str, str], list[Leg]] = {}
        self._plans: dict[tuple[str, str], list[Plan]] = {}

    def plans(self, source: str, target: str) -> list[Plan]:
        if source == target:
            return []
        if (source, target) not in self._plans:
            plans: list[Plan] = [(leg,) for leg in self._direct(source, target)]
            if PIVOT not in (source, target):
                plans += [
                    (first, second)
                    for first in self._direct(source, PIVOT)
                    for second in self._direct(PIVOT, target)
                    if first.model != second.model
                ]
            self._plans[source, target] = sorted(plans, key=self._merit)
        return self._plans[source, target]

    def is_weak(self, plan: Plan) -> bool:
        """Nothing is known against a model or a server of the operator's choice, unless it is catalogued."""
        models = [self.models[leg.model] for leg in plan]
        scored = [leg for leg, model in zip(plan, models, strict=True) if model.scores]
        scores = [*map(self._least, scored), *([self._score(plan)] if len(scored) == len(plan) else [])]
        return any(model.weak for model in models) or min(scores, default=SOUND_FROM) < SOUND_FROM

    def _direct(self, source: str, target: str) -> list[Leg]:
        if (source, target) not in self._legs:
            able = [
                Leg(name, source, target) for name, m in self.models.items() if m.translates(source, target)
            ]
            self._legs[source, target] = [
                leg
                for leg in able
                if self.models[leg.model].rank != SCORED or self._least(leg) >= USABLE_FROM
            ]
        return self._legs[source, target]

    def _published(self, model: str, source: str, target: str) -> float:
        return self.models[model].scores.get(f"{source}-{target}", 0.0) * DENSE_SCRIPTS.get(target, 1)

    def _halves(self, plan: Plan) -> tuple[float, float]:
        first, last = plan[0], plan[-1]
        into_pivot = self._published(first.model, first.source, PIVOT)
        return into_pivot, self._published(last.model, PIVOT, last.target)

    def _least(self, leg: Leg) -> float:
        return self._published(*leg) or min(self._halves((leg,)))

    def _score(self, plan: Plan) -> float:
        if len(plan) == 1 and (published := self._published(*plan[0])):
            return published
        into_english, from_english = self._halves(plan)
        return float(from_english * (into_english / 100) ** SOURCE_WEIGHT)

    def _merit(self, plan: Plan) -> tuple[int, int, int, float]:
        models = [self.models[leg.model] for leg in plan]
        ranks = [model.rank or 0 for model in models]
        costs = SECOND_LEG_COSTS * (len(plan) - 1) + self._large_costs * sum(model.large for model in models)
        scored = tuple(leg for leg, rank in zip(plan, ranks, strict=True) if rank == SCORED)
        costs += ESTIMATE_COSTS * (len(plan) > 1 or not self._published(*plan[0]))
        loss = costs - self._score(scored) if scored else 0.0
        # Half a route's score says nothing against a whole route.
        return max(ranks), 0 if len(scored) == len(plan) else len(plan), sum(ranks) - len(scored), loss
