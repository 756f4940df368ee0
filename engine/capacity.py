"""How many halls a worker carries, by what their real speech and translation cost. No clock, no model."""

import statistics
from collections import deque
from collections.abc import Collection

from engine.bus.messages import Worked

ROUND_S = 1.1
"""While each hall gets a pass this often, its words settle within two seconds."""
WARM_UP_SHARE = {"cpu": 0.85, "cuda": 0.2}
"""Of a real pass's cost. A card's time goes on decoder steps, of which speech takes many more."""
LONGEST_TRANSLATION_S = 1.5
"""For a batch of live lines. A line waits for one batch and is in the next."""
FEWEST_PASSES = 5
READINGS = 5
SPARE_FROM = {"cpu": 6, "cuda": 2}
"""Places for each hall. With the cores to itself, a hall takes a pass three times as often as it must."""


def by_warm_up(pass_s: float, device: str, cores: int) -> int:
    return max(1, int(ROUND_S * WARM_UP_SHARE[device] * (cores if device == "cpu" else 1) / pass_s))


class Capacity:
    def __init__(self, halls: int, device: str) -> None:
        self.halls, self._device = halls, device
        self._readings: deque[float] = deque([halls] * READINGS, READINGS)

    def has_spare(self, open_halls: int) -> bool:
        """Whether a recording can be heard beside them without delaying them."""
        return open_halls * SPARE_FROM[self._device] <= self.halls

    def note(self, work: Collection[Worked], open_halls: int, translation_s: float) -> None:
        """`work` has the last seconds of each speech process. `translation_s` is what a large batch took."""
        passes = sum(each.passes for each in work)
        if passes < FEWEST_PASSES:
            return
        work_s = min(sum(each.work_s for each in work), max(each.seconds for each in work))
        fits = ROUND_S * passes / work_s
        if self._device == "cuda" and fits >= open_halls:
            fits = max(fits, self.halls)  # larger batches cost less for each hall, so more may fit
        if translation_s > LONGEST_TRANSLATION_S:
            fits = min(fits, open_halls * LONGEST_TRANSLATION_S / translation_s)
        self._readings.append(fits)
        # The median passes over a moment's other work, and the margin keeps the figure steady.
        usual = statistics.median(self._readings)
        if not 0.95 * self.halls <= usual < 1.05 * self.halls + 1:
            self.halls = max(1, int(usual))
