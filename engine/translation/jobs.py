"""Texts to translate on spare capacity, a few sentences at a time."""

from engine.bus.messages import Translate
from engine.glossary import TermFinder
from engine.translation.library import Route
from engine.translation.pipeline import Task, translate
from engine.translation.sentences import all_joined, sentences
from engine.translation.translator import Request

# Characters in one batch: little while a live line may come to wait behind it.
HURRIED_BATCH, BATCH = 250, 1500


class Job:
    def __init__(self, order: Translate) -> None:
        self.name, self.pair, self._order = order.job, (order.source, order.target), order
        self.is_away = False
        """A server is working on its batch."""
        self._texts: list[list[list[str]]] = []
        self._waiting: list[str] | None = None
        self._finder: TermFinder | None = None
        self._translated: dict[str, str] = {}

    @property
    def finished(self) -> bool:
        return self._waiting == []

    def advance(self, route: Route, hurried: bool) -> None:
        if self._waiting is None:
            self._texts = [[sentences(line) for line in text.split("\n")] for text in self._order.texts]
            distinct = {sentence for text in self._texts for line in text for sentence in line}
            # Sentences of like length share a batch, and none waits for a longer one.
            self._waiting = sorted(distinct, key=lambda sentence: (len(sentence), sentence))
            self._finder = TermFinder(self._order.glossary, self._order.source)
        if not self._waiting:
            return
        count = min(32, max(1, (HURRIED_BATCH if hurried else BATCH) // len(self._waiting[-1])))
        batch = self._waiting[-count:]
        results = translate([Task(Request(*self.pair, sentence), route, self._finder) for sentence in batch])
        self._translated |= {sentence: best[0].text for sentence, best in zip(batch, results, strict=True)}
        del self._waiting[-count:]

    def translations(self) -> tuple[str, ...]:
        def whole(line: list[str]) -> str:
            return all_joined((self._translated[sentence] for sentence in line), self.pair[1])

        return tuple("\n".join(map(whole, text)) for text in self._texts)
