"""A hypothesis laid beside its reference at least edit distance, and cut anew into the same segments."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import jiwer
import regex

from engine.scoring.words import Word, words

_OPENING = regex.compile(r"(?<=\s)\S*$|[\p{Ps}\p{Pi}]*$")


class Stretch(NamedTuple):
    """Words that agree, or everything between two such runs."""

    equal: bool
    reference: range
    hypothesis: range


class Alignment:
    def __init__(self, segments: Sequence[str], text: str, lang: str) -> None:
        """`segments` are the reference's, and `text` is the whole hypothesis."""
        self.segments, self.text, self.lang = segments, text, lang
        self.reference, self.hypothesis = words(" ".join(segments), lang), words(text, lang)
        self.stretches = list(stretches(self.reference, self.hypothesis))
        places = [word.start for word in self.reference]
        ends = accumulate((len(segment) + 1 for segment in segments), initial=0)
        self._edges = [bisect_left(places, end) for end in ends]
        self._cuts = self._find_cuts()

    def matches(self) -> Iterator[tuple[int, int]]:
        """The numbers of each correct word, in the reference and in the hypothesis."""
        for stretch in self.stretches:
            if stretch.equal:
                yield from zip(stretch.reference, stretch.hypothesis, strict=True)

    def pieces(self) -> list[str]:
        """The hypothesis as it was written, one piece for each segment."""
        places = [0, *map(self._place, self._cuts[1:-1]), len(self.text)]
        return [self.text[start:end].strip() for start, end in pairwise(places)]

    def word_pairs(self) -> Iterator[tuple[list[Word], list[Word]]]:
        """The words of each segment and of its piece."""
        for (first, end), (cut, next_cut) in zip(pairwise(self._edges), pairwise(self._cuts), strict=True):
            yield self.reference[first:end], self.hypothesis[cut:next_cut]

    def _find_cuts(self) -> list[int]:
        cuts = [0]
        for last_edge, edge in pairwise(self._edges[:-1]):
            cuts.append(cuts[-1] if edge == last_edge else self._cut(edge, last_edge, cuts[-1]))
        return [*cuts, len(self.hypothesis)]

    def _cut(self, edge: int, last_edge: int, last_cut: int) -> int:
        """The hypothesis word before which to cut, for a segment that starts with reference word `edge`."""
        if edge == len(self.reference):
            return len(self.hypothesis)
        first = bisect_left(self.stretches, edge, key=lambda stretch: stretch.reference.stop)
        end = bisect_right(self.stretches, edge, key=lambda stretch: stretch.reference.start)
        equal, said, heard = min(self.stretches[first:end], key=lambda stretch: stretch.equal)
        if not equal and last_edge in said:  # the last segment has taken its share of these errors
            said, heard = range(last_edge, said.stop), range(last_cut, heard.stop)
        # Every cut between these two costs the same, so the punctuation decides, and then the proportion.
        low, high = sorted((heard.start + edge - said.start, heard.stop - (said.stop - edge)))
        even = heard.start + len(heard) * (edge - said.start) / len(said) if said else heard.stop
        cuts = range(max(low, heard.start), min(high, heard.stop) + 1)
        near = cuts[max(0, bisect_left(cuts, even) - 20) :][:40]
        return min(near, key=lambda cut: (not self._is_sentence_start(cut), abs(cut - even)))

    def _is_sentence_start(self, number: int) -> bool:
        return number == len(self.hypothesis) or self.hypothesis[number].starts_sentence

    def _place(self, cut: int) -> int:
        """Quotes and brackets that open go with the next word, and other punctuation with the last."""
        if cut in (0, len(self.hypothesis)):
            return len(self.text) if cut else 0
        word = self.hypothesis[cut]
        opening = _OPENING.search(word.before[-5:])
        return word.start - len(opening[0] if opening else "")


def stretches(reference: Sequence[Word], hypothesis: Sequence[Word]) -> Iterator[Stretch]:
    texts = [" ".join(word.key for word in side) for side in (reference, hypothesis)]
    said = heard = 0
    for chunk in jiwer.process_words(texts[0], texts[1]).alignments[0]:
        if chunk.type == "equal":
            if (said, heard) != (chunk.ref_start_idx, chunk.hyp_start_idx):
                yield Stretch(False, range(said, chunk.ref_start_idx), range(heard, chunk.hyp_start_idx))
            said, heard = chunk.ref_end_idx, chunk.hyp_end_idx
            yield Stretch(True, range(chunk.ref_start_idx, said), range(chunk.hyp_start_idx, heard))
    if (said, heard) != (len(reference), len(hypothesis)):
        yield Stretch(False, range(said, len(reference)), range(heard, len(hypothesis)))
