"""What a stream gives up under overload, and when it gets it back."""

from dataclasses import dataclass

from engine.bus.messages import Pace

GIVE_UP_AFTER_S = 30.0
"""Speech that has waited this long is marked as lost, so that the reader gets back to now."""
CALM_S = 10.0
LONGEST_CALM_S = 600.0


@dataclass(frozen=True)
class Level:
    pace: Pace
    step_s: float
    """New speech that is gathered for a pass."""
    left_after_s: float
    """Waiting longer than this for a pass leads to the next level."""
    tentative: bool = True


LEVELS = (
    Level("live", 0.15, 2.0),
    Level("longer_steps", 1.5, 4.5),
    Level("stable_only", 5.0, 12.0, tentative=False),
    Level("smaller_model", 1.5, GIVE_UP_AFTER_S),
)


class Pacer:
    def __init__(self) -> None:
        self._index = 0
        self._changed_at = self._eased_at = float("-inf")
        self._calm_s = CALM_S

    @property
    def level(self) -> Level:
        return LEVELS[self._index]

    def observe(self, waited_s: float, now: float) -> None:
        """`waited_s` is how long the oldest speech of the coming pass has waited."""
        if waited_s > self.level.left_after_s:
            if self._index < len(LEVELS) - 1:
                self._index += 1
                # If easing brought the overload straight back, wait longer before the next try.
                relapsed = now - self._eased_at < 6 * CALM_S
                self._calm_s = min(2 * self._calm_s, LONGEST_CALM_S) if relapsed else CALM_S
            self._changed_at = now
        elif waited_s > self.level.step_s + LEVELS[0].left_after_s:
            self._changed_at = now
        elif self._index and now - self._changed_at > self._calm_s:
            self._index -= 1
            self._changed_at = self._eased_at = now
