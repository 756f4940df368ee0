"""sacreBLEU's BLEU, chrF and TER, all cased, from counts by segment that a significance test can shuffle."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import lib_ter
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from engine.languages import UNSPACED

Counts = NDArray[np.float64]

MOST_WORDS_TO_SHIFT = 400
"""TER's search for shifts is quadratic. So long a piece comes from a hypothesis that has run wild."""


class Measure:
    """sacreBLEU has no public way to a segment's counts, so its version is held to one series."""

    def __init__(self, metric: Metric) -> None:
        self._metric = metric

    def count(self, segments: Iterable[str], pieces: Iterable[str]) -> Counts:
        """A row for each segment. One by one, since the n-grams of all at once would fill the memory."""
        rows = [
            self._metric._extract_corpus_statistics([piece], [[segment]])[0]
            for segment, piece in zip(segments, pieces, strict=True)
        ]
        return np.array(rows, dtype=float)

    def score(self, total: Counts) -> float:
        """From the sum of some rows."""
        return float(self._metric._compute_score_from_stats(total.tolist()).score)


def measures(lang: str) -> dict[str, Measure]:
    unspaced = lang in UNSPACED
    return {
        "bleu": Measure(BLEU(tokenize="zh" if lang == "zh" else "char" if unspaced else "13a")),
        "chrf": Measure(CHRF()),
        "ter": Measure(_QuickTER(lang)),
    }


class _QuickTER(TER):
    def __init__(self, lang: str) -> None:
        super().__init__(case_sensitive=True, normalized=lang == "zh", asian_support=lang == "zh")
        self._by_character = lang in UNSPACED and lang != "zh"

    def _preprocess_segment(self, sent: str) -> str:
        return super()._preprocess_segment(" ".join(sent) if self._by_character else sent)

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[float]:
        (reference,) = ref_kwargs["ref_words"]
        return [_edits(hypothesis.split(), reference), len(reference)]


def _edits(hypothesis: list[str], reference: list[str]) -> int:
    """sacreBLEU's search for shifts, with RapidFuzz to price each candidate, which is most of the work."""
    if not reference or hypothesis == reference or len(hypothesis) > MOST_WORDS_TO_SHIFT:
        return Levenshtein.distance(hypothesis, reference)
    traced = lib_ter.BeamEditDistance(reference)

    def distance(words: list[str]) -> tuple[int, str]:
        return Levenshtein.distance(words, reference), traced(words)[1] if words is hypothesis else ""

    shifts = tried = 0
    while True:
        gain, shifted, tried = lib_ter._shift(hypothesis, reference, distance, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + Levenshtein.distance(hypothesis, reference)
        hypothesis, shifts = shifted, shifts + 1
