"""A sentence that was cut into two lines for its length is translated whole, and shared out again.

So a line's translation can hold words of its partner: whoever corrects or cuts one must renew both.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

from msgspec.structs import replace

from engine.caption import Caption
from engine.languages import text_length
from engine.translation.sentences import all_joined, units

LineT = TypeVar("LineT", bound=Caption)

CUT_FROM = 130
"""Characters: no shorter line is ended for its length."""
LONGEST_S = 28
"""Whisper can hear so much at once."""
COMMA_PULL = 0.15
"""How far from its proportional place a cut moves to fall after a clause, as a share of the text."""
SENTENCE_END = re.compile(r"[.?!…。？！؟।][\"'”“»)」』]*$")
CLAUSE_END = re.compile(r"[,;:，；、،]$")


def runs_on(line: Caption) -> bool:
    return text_length(line.text, line.lang) >= CUT_FROM and not SENTENCE_END.search(line.text)


def belong_together(first: Caption, second: Caption) -> bool:
    follows = (first.id + 1, first.lang) == (second.id, second.lang) and second.end - first.start <= LONGEST_S
    return follows and bool(second.text) and runs_on(first)


def partners(line_id: int, spoken: Callable[[int], Caption | None]) -> list[int]:
    """The lines that may have been translated together with this one, or may yet be."""
    firsts = [each for each in (line_id - 1, line_id) if (line := spoken(each)) and runs_on(line)]
    return [first if first < line_id else line_id + 1 for first in firsts]


def passages(lines: Iterable[LineT]) -> Iterator[list[LineT]]:
    """Final spoken lines in ones and twos. Sentence models leave out parts of anything longer."""
    held: list[LineT] = []
    for line in lines:
        if held and not belong_together(held[0], line):
            yield [held.pop()]
        held.append(line)
        if len(held) == 2 or not runs_on(line):
            yield held
            held = []
    if held:
        yield held


def as_one(passage: Sequence[Caption]) -> Caption:
    first, last = passage[0], passage[-1]
    text = all_joined((line.text for line in passage), first.lang)
    return replace(first, text=text, stable=len(text), end=last.end, words=())


def shared_out(passage: Sequence[Caption], translation: str, lang: str) -> list[Caption]:
    """A final translation for each line."""
    texts = [translation] if len(passage) == 1 else _halves(translation, lang, *passage)
    return [_translation(line, lang, text) for line, text in zip(passage, texts, strict=True)]


def _halves(translation: str, lang: str, first: Caption, second: Caption) -> list[str]:
    wanted = len(first.text) / (len(first.text) + len(second.text))
    pull = COMMA_PULL if CLAUSE_END.search(first.text) else COMMA_PULL / 3

    def cost(cut: int) -> float:
        return abs(cut / len(translation) - wanted) - pull * bool(CLAUSE_END.search(translation[:cut]))

    cuts = [
        cut
        for cut in accumulate(map(len, units(translation, lang)[:-1]))
        if not CLAUSE_END.match(translation[cut])
    ]
    cut = min(cuts, key=cost, default=len(translation))
    return [translation[:cut], translation[cut:].lstrip() or "…"]


def _translation(line: Caption, lang: str, text: str) -> Caption:
    return Caption(
        lang=lang,
        id=line.id,
        text=text,
        stable=len(text),
        final=True,
        start=line.start,
        end=line.end,
        source=line.lang,
        mark=line.mark,
    )
