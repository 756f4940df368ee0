"""Every figure of one system, and its comparison with another."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.glossary import Glossary
from engine.scoring import significance, translations
from engine.scoring.alignment import Alignment
from engine.scoring.documents import Document
from engine.scoring.screen import Line, flicker, watch, yaal
from engine.scoring.transcripts import caption_errors, term_counts, word_errors

Figures = dict[str, Any]

TIMING_SLACK_S = 2.0


class Recording:
    """One hypothesis against its reference."""

    def __init__(self, reference: Document, hypothesis: Document, lang: str) -> None:
        self.reference, self.hypothesis = reference, hypothesis
        self.alignment = Alignment(reference.segments, hypothesis.text, lang)
        self.errors = [word_errors(*pair) for pair in self.alignment.word_pairs()]
        self.words = len(self.alignment.reference)

    def delays(self, screen: Sequence[Line]) -> list[float]:
        """From each correct word's end, by the reference if it has times, until the word settled."""
        settled = [moment for line in screen for moment in line.settled]
        alignment = self.alignment
        if self.hypothesis.timed and any(update.source for update in self.hypothesis.updates):
            # A translation can be right in other words than the reference's, so all of its words count.
            ends = self.hypothesis.ends_of(alignment.hypothesis, alignment.lang)
            return [moment - end for moment, end in zip(settled, ends, strict=True)]
        if self.reference.timed:
            ends = self.reference.ends_of(alignment.reference, alignment.lang)
            return [settled[heard] - ends[said] for said, heard in alignment.matches()]
        if self.hypothesis.timed:
            ends = self.hypothesis.ends_of(alignment.hypothesis, alignment.lang)
            return [settled[heard] - ends[heard] for _, heard in alignment.matches()]
        return []


class System:
    """One system's output for some recordings, pooled."""

    def __init__(self, references: Sequence[Document], hypotheses: Sequence[Document], lang: str) -> None:
        self._lang = lang
        self._recordings = [Recording(*pair, lang) for pair in zip(references, hypotheses, strict=True)]
        self._errors = [count for recording in self._recordings for count in recording.errors]
        self._measures = translations.measures(lang)
        segments = [segment for reference in references for segment in reference.segments]
        pieces = [piece for recording in self._recordings for piece in recording.alignment.pieces()]
        self._counts = {name: measure.count(segments, pieces) for name, measure in self._measures.items()}

    def figures(self, glossary: Glossary = ()) -> Figures:
        """In percent, but for counts, seconds and flicker."""
        words = sum(recording.words for recording in self._recordings)
        errors = sum((caption_errors(recording.alignment) for recording in self._recordings), Counter[str]())
        figures = {
            "wer": 100 * sum(self._errors) / words,
            "caption_accuracy": 100 * max(0, words - errors.total()) / words,
            "caption_accuracy_without_style": 100
            * max(0, words - errors["wrong"] - errors["missing"])
            / words,
            **{name: self._measures[name].score(counts.sum(axis=0)) for name, counts in self._counts.items()},
            "words": words,
            "segments": len(self._errors),
            **(self._terms(glossary) if glossary else {}),
            **(self._live() if all(each.hypothesis.updates for each in self._recordings) else {}),
        }
        return {
            name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()
        }

    def p_values(self, other: "System") -> dict[str, float]:
        """The tests on speakers take each recording for one."""
        tests = {
            "wer_matched_pairs": significance.matched_pairs(self._errors, other._errors),
            "wer_mcnemar": significance.mcnemar(self._errors, other._errors),
        }
        if len(self._recordings) > 1:
            rates = [[sum(each.errors) / each.words for each in side._recordings] for side in (self, other)]
            tests |= {
                "wer_sign": significance.sign_test(*rates),
                "wer_wilcoxon": significance.wilcoxon(*rates),
            }
        for name, measure in self._measures.items():
            tests[name] = significance.randomisation(measure, self._counts[name], other._counts[name])
        return {name: float(f"{p:.4g}") for name, p in tests.items()}

    def _terms(self, glossary: Glossary) -> Figures:
        said, missed = Counter[str](), Counter[str]()
        for recording in self._recordings:
            wanted = term_counts(glossary, recording.reference.text, self._lang)
            said += wanted
            missed += wanted - term_counts(glossary, recording.hypothesis.text, self._lang)
        recall = 100 * (1 - missed.total() / said.total()) if said else None
        return {"term_recall": recall, "terms": said.total(), "missed_terms": dict(missed.most_common())}

    def _live(self) -> Figures:
        screens = [watch(recording.hypothesis.updates, self._lang) for recording in self._recordings]
        lines = [line for screen in screens for line in screen]
        figures: Figures = {"flicker": flicker(lines)}
        if any(update.seen is None for each in self._recordings for update in each.hypothesis.updates):
            return figures
        delays = [
            delay
            for each, screen in zip(self._recordings, screens, strict=True)
            for delay in each.delays(screen)
        ]
        # Words that are shown before they are said come from audio that ran faster than speech.
        if delays and np.median(delays) > 0 and np.percentile(delays, 5) > -TIMING_SLACK_S:
            figures |= {
                "delay_mean_s": float(np.mean(delays)),
                "delay_p95_s": float(np.percentile(delays, 95)),
            }
            if (lagging := yaal(lines)) is not None:
                figures["yaal_s"] = lagging
        return figures
