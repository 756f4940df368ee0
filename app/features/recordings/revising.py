"""Fitting the words of a second hearing into the lines that the live captions made. Plain functions.

Notes, links and corrections hang on line ids, so no line moves or is dropped. Words that both hearings
found at about the same time tie them together, and the words between those go to the nearest line.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from app.lectures.transcript import KeptLine
from engine.bus.messages import Transcribed
from engine.caption import SAMPLE_RATE, Caption, Word
from engine.languages import UNSPACED

SAME_TIME_S = 1.5
NO_ACCIDENT = 4
"""So many equal words in a row are the same words, whatever their times say."""
GUARDED_S = 0.5
"""Words this near to a cut or a corrected line may belong to it."""
MARK_INSET_S = 0.5
"""Words at the very edge of a gap rather belong to the lines beside it."""
SURE = 0.6

_STOPS = ".?!…。？！"
_COMMAS = ",;:，；、"


class Placed(NamedTuple):
    line: int
    """An index into the lines."""
    word: Word


def revised(lines: Sequence[KeptLine], answer: Transcribed, start_s: float) -> list[KeptLine]:
    """The lines whose text changes. `lines` are spoken ones in order, in the answer's language."""
    if not lines:
        return []
    span = start_s, answer.until / SAMPLE_RATE
    lang = lines[0].lang
    old = [Placed(i, word) for i, line in enumerate(lines) for word in _spaced(_words_of(line), lang)]
    new = [word for line in answer.lines for word in _spaced(line.words, lang)]
    new += _spaced(answer.open_line, lang)
    by_line = defaultdict(list)
    for index, word in _merged(lines, old, new, span):
        by_line[index].append(word)
    changed = (_with_words(line, by_line[i]) for i, line in enumerate(lines) if not _is_guarded(line))
    return [line for line in changed if line]


def revised_to_the_end(lines: Sequence[KeptLine], answer: Transcribed, start_s: float) -> list[Caption]:
    """As `revised`, where the last of the lines marks the lecture's end as lost.

    No id follows that one, so what was said there gets lines of its own, and the mark moves behind them.
    """
    *earlier, lost = lines
    heard = [*(line.words for line in answer.lines), answer.open_line]
    late = [found for words in heard if (found := [w for w in words if w.end > lost.start + MARK_INSET_S])]
    if not late:
        return list(revised(lines, answer, start_s))
    early = tuple(
        word for words in heard for word in _spaced(words, lost.lang) if word.end <= lost.start + MARK_INSET_S
    )
    changed: list[Caption] = list(revised(earlier, replace(answer, lines=(), open_line=early), start_s))
    blank = replace(lost, start=math.inf, end=0.0)
    changed += filter(
        None, (_with_words(replace(blank, id=lost.id + i), words) for i, words in enumerate(late))
    )
    if (until_s := answer.until / SAMPLE_RATE) < lost.end:
        changed.append(replace(lost, id=lost.id + len(late), start=until_s))
    return changed


def _merged(
    lines: Sequence[KeptLine], old: list[Placed], new: list[Word], span: tuple[float, float]
) -> Iterator[Placed]:
    guarded = [(line.start - GUARDED_S, line.end + GUARDED_S) for line in lines if _is_guarded(line)]

    def is_free(word: Word) -> bool:
        return not any(start < word.end and word.start < end for start, end in guarded)

    def may_go(word: Word) -> bool:
        """By its end, since Whisper counts a pause as part of the word after it."""
        return span[0] < word.end <= span[1] and is_free(word)

    ties = [(-1, -1), *_ties([word for _, word in old], new, span), (len(old), len(new))]
    for (old_from, new_from), (old_to, new_to) in pairwise(ties):
        before, after = old[old_from + 1 : old_to], new[new_from + 1 : new_to]
        stays = [placed for placed in before if not may_go(placed.word)]
        first = old[old_from].line if old_from >= 0 else 0
        last = old[old_to].line if old_to < len(old) else len(lines) - 1
        after = [word for word in after if is_free(word)]
        if _is_better(after, [word for _, word in before if may_go(word)]):
            placed = list(_in_nearest_lines(after, lines, first, last))
            yield from sorted([*stays, *placed], key=lambda each: (each.line, each.word.end))
        else:
            yield from before
        if old_to < len(old):
            ends_line = old_to + 1 == len(old) or old[old_to + 1].line != last
            begins_line = old_to == 0 or old[old_to - 1].line != last
            word = _agreed(old[old_to].word, new[new_to], new[new_to - 1] if new_to else None, begins_line)
            if new_to + 1 == len(new) or (ends_line and word.text[-1] in _COMMAS):
                word = _punctuated_as(word, old[old_to].word)
            yield Placed(last, word)


def _ties(old: list[Word], new: list[Word], span: tuple[float, float]) -> Iterator[tuple[int, int]]:
    """The indices of words that both hearings found."""
    near = [i for i, word in enumerate(old) if span[0] - SAME_TIME_S < word.end < span[1] + SAME_TIME_S]
    blocks = Indel.opcodes([wording(old[i].text) for i in near], [wording(word.text) for word in new])
    for first_old, first_new, size in blocks.as_matching_blocks():
        for i, j in zip(near[first_old : first_old + size], range(first_new, first_new + size), strict=True):
            if abs(old[i].end - new[j].end) < SAME_TIME_S or size >= NO_ACCIDENT:
                yield i, j


def _is_better(new: list[Word], old: list[Word]) -> bool:
    """Where the hearings differ. Whisper sometimes passes over words, but rarely makes up likely ones.

    Choosing between two versions by their probabilities did worse than trusting the longer context.
    """
    return bool(new) or not old or fmean(word.probability for word in old) < SURE


def _in_nearest_lines(
    words: list[Word], lines: Sequence[KeptLine], first: int, last: int
) -> Iterator[Placed]:
    def distance_s(line: KeptLine, word: Word) -> float:
        inset, time = MARK_INSET_S if line.mark else 0.0, max((word.start + word.end) / 2, word.end - 0.3)
        return max(line.start + inset - time, time - line.end + inset) if line.text or line.mark else math.inf

    for word in words:
        first = min(range(first, last + 1), key=lambda index: distance_s(lines[index], word))
        yield Placed(first, word)


def _agreed(old: Word, new: Word, before: Word | None, begins_line: bool) -> Word:
    """The second hearing's capitals and punctuation, unless it is unsure where the sentence begins."""
    text = new.text
    if before is None or (begins_line and before.text[-1] in _COMMAS):
        text = _in_case_of(text, old.text)
    timed = new if abs(new.end - old.end) < SAME_TIME_S else old
    return Word(text, timed.start, timed.end, max(old.probability, new.probability))


def _in_case_of(text: str, model: str) -> str:
    bare, spaces = text.lstrip(), len(text) - len(text.lstrip())
    first = bare[0].upper() if model.lstrip()[0].isupper() else bare[0].lower()
    return text[:spaces] + first + bare[1:]


def _punctuated_as(word: Word, model: Word) -> Word:
    marks = _STOPS + _COMMAS
    return replace(word, text=word.text.rstrip(marks) + model.text[len(model.text.rstrip(marks)) :])


def _with_words(line: KeptLine, words: list[Word]) -> KeptLine | None:
    """None if it stays as it is. No line is left empty, or a note on it would lose its place."""
    text = "".join(word.text for word in words).lstrip()
    if not text or text == line.text:
        return None
    timed: list[Word] = []
    until = 0.0
    for word in words:
        start = max(word.start, until)
        until = max(word.end, start)
        timed.append(Word(word.text if timed else word.text.lstrip(), start, until, word.probability))
    # A line never shrinks: a later piece may bring more of its words, and a cut of it must take them all.
    start, end = min(line.start, timed[0].start), max(line.end, until)
    return replace(line, text=text, stable=len(text), words=tuple(timed), start=start, end=end, mark=None)


def _words_of(line: KeptLine) -> Sequence[Word]:
    """A line that was closed by a restart has no word times, so its words are spread evenly."""
    if line.words or not line.text:
        return line.words
    texts = list(line.text) if line.lang in UNSPACED else [f" {text}" for text in line.text.split()]
    step = (line.end - line.start) / len(texts)
    return [Word(t, line.start + i * step, line.start + (i + 1) * step, SURE) for i, t in enumerate(texts)]


def _spaced(words: Sequence[Word], lang: str) -> list[Word]:
    """A line's first word has lost its space, and may not stay the first."""
    space = "" if lang in UNSPACED else " "
    return [replace(word, text=space + word.text.lstrip()) for word in words[:1]] + list(words[1:])


def wording(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _is_guarded(line: KeptLine) -> bool:
    return line.cut or line.corrected
