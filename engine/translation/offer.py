"""What can be translated at one moment, given which models are on disk, on their way, or not to be had."""

from dataclasses import dataclass
from itertools import permutations

from engine.bus.messages import RouteInfo
from engine.models.catalogue import LANGUAGES
from engine.translation.ranking import Plan, Ranking


def names(plan: Plan) -> tuple[str, ...]:
    return tuple(leg.model for leg in plan)


@dataclass(frozen=True)
class Offer:
    ranking: Ranking
    obstacles: dict[str, str]
    """Why each model that cannot be had cannot."""
    at_hand: set[str]
    percent: dict[str, int]
    """Of the models that are being fetched."""
    remark: str
    """It goes before every pair's note."""

    def plans(self, source: str, target: str) -> list[Plan]:
        """Those whose models can be had, the best first."""
        ranked = self.ranking.plans(source, target)
        return [plan for plan in ranked if self.obstacles.keys().isdisjoint(names(plan))]

    def soonest(self, plans: list[Plan]) -> Plan:
        """The best of those on disk, or else the best of those that take about the least time to fetch."""
        sizes = [sum(self.ranking.models[name].size_mb for name in self._missing(plan)) for plan in plans]
        return next(plan for plan, size in zip(plans, sizes, strict=True) if size <= 2 * min(sizes))

    def note(self, source: str, target: str) -> str:
        """Why the plans that rank higher are not used."""
        passed_over: dict[str, dict[str, None]] = {}
        for plan in self.ranking.plans(source, target):
            blocked = [name for name in names(plan) if name in self.obstacles]
            if not blocked:
                break
            passed_over.setdefault(self.obstacles[blocked[0]], {})[blocked[0]] = None
        notes = [f"Unavailable: {', '.join(models)} ({cause})." for cause, models in passed_over.items()]
        return " ".join(filter(None, [self.remark, *notes]))

    def routes(self) -> tuple[RouteInfo, ...]:
        pairs = permutations(LANGUAGES, 2)
        return tuple(self._route(pair, plans) for pair in pairs if (plans := self.plans(*pair)))

    def _route(self, pair: tuple[str, str], plans: list[Plan]) -> RouteInfo:
        serving = next((plan for plan in plans if not self._missing(plan)), None)
        awaited = plans[: plans.index(serving)] if serving else plans
        begun = [missing for missing in map(self._missing, awaited) if missing & self.percent.keys()]
        shares = [sum(self.percent.get(name, 0) for name in missing) // len(missing) for missing in begun]
        return RouteInfo(
            *pair,
            models=names(plans[0]),
            note=self.note(*pair),
            stand_in=names(serving) if serving and awaited else (),
            fetched=max(shares, default=None),
            weak=self.ranking.is_weak(serving or plans[0]),
        )

    def _missing(self, plan: Plan) -> set[str]:
        return set(names(plan)) - self.at_hand
