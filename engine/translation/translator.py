"""What every kind of translation model is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

Context = tuple[tuple[str, str], ...]
"""Earlier sentences with their translations."""


@dataclass(frozen=True)
class Request:
    source: str
    target: str
    text: str
    prefix: str = ""
    """The translation must start with this."""
    promised: int = 0
    """So many of its characters are stable. The rest may be given up to save a term or a negation."""
    complete: bool = True
    """False for the beginning of a sentence that is still being spoken."""
    context: Context = ()
    """For models that can use it."""
    terms: tuple[tuple[str, str], ...] = ()
    """Fixed translations, for models that follow instructions."""
    hurried: bool = False
    """Other lines are waiting, and this one will be translated again: a narrower search will do."""


class Hypothesis(NamedTuple):
    text: str
    score: float = 0.0
    """The mean log probability of its tokens."""


class Translator(Protocol):
    follows_instructions: bool
    continues: bool
    """Whether it honours `Request.prefix`."""
    remote: bool
    """Another machine does the work, so a line need not wait for the others."""
    batch: int
    """So many open lines are worth translating at once."""

    def translate(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """At least one hypothesis for each request, the best first."""

    def can_copy(self, text: str) -> bool:
        """Whether the text's characters can pass through the model unchanged."""
