"""Subtitle cues from final lines: at most two rows of 42 columns, broken at sensible places."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from engine.caption import Caption, Word
from engine.languages import UNSPACED

ROW = 42
LONGEST_S, SHORTEST_S, LINGER_S = 7.0, 1.0, 0.4
LEAST_S = 0.1

_SPACED_WORD = re.compile(rf"\s*\S{{1,{ROW // 2}}}(?:\S{{1,{ROW // 2 - 1}}}(?!\S))?")
_UNSPACED_WORD = re.compile(rf"\s*(?:[A-Za-z0-9]{{1,{ROW // 2}}}|\S)[^\w\s]{{0,3}}")
_NUMERAL = r"(?:\d|[零〇一二两三四五六七八九十百千万亿億兆])"
_UNIT = (
    "摄氏度|华氏度|个百分点|百分点|(?:平方|立方)?(?:公里|[千分厘毫微纳]?米)|英里|公斤|[千毫微]?克|吨|毫?升|小时|分钟|个月|"
    "[毫微纳]?秒|[千吉]?(?:赫兹|字节|比特|焦耳|瓦特?)|伏特?|安培|欧姆|牛顿|开尔文|电子伏特?|[美欧日]?元|世纪|"
    "[年月日号天周点分度倍次个岁人页章节维位种条项层%％‰]|°?[A-Za-zµΩ]+"
)
_QUANTITY = re.compile(
    rf"(?:[百千]分之|[第负]|[-−$€¥])?{_NUMERAL}(?:[.,:点]?{_NUMERAL})*(?: ?(?:{_UNIT})(?:[每/](?:{_UNIT}))?)?"
)


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    rows: tuple[str, ...]
    lang: str = ""


def timed_words(line: Caption) -> Sequence[Word]:
    """The line's own word times; for a translation or a correction, its time shared out by length."""
    if "".join(word.text for word in line.words) == line.text and all(
        _width(w.text) <= ROW for w in line.words
    ):
        return line.words
    texts = (_UNSPACED_WORD if line.lang in UNSPACED else _SPACED_WORD).findall(" ".join(line.text.split()))
    edges = list(accumulate(map(len, texts), initial=0))
    times = [line.start + (line.end - line.start) * edge / max(edges[-1], 1) for edge in edges]
    return [Word(text, start, end, 1.0) for text, start, end in zip(texts, times, times[1:], strict=False)]


def cues(lines: Iterable[Caption]) -> Iterator[Cue]:
    """In order and without overlap. A cue lingers where the next leaves it room."""
    held: Cue | None = None
    for line in lines:
        words = timed_words(line)
        for cue in _split(_with_whole_quantities(words) if line.lang in UNSPACED else words):
            cue = replace(cue, lang=line.lang)
            if held:
                cue = replace(cue, start=max(cue.start, held.start + LEAST_S))
                yield _lingering(held, cue.start)
            held = cue
    if held:
        yield _lingering(held, float("inf"))


def _with_whole_quantities(words: Sequence[Word]) -> list[Word]:
    """Without spaces, a row could end inside 3.5, or between it and its 公里."""
    text = "".join(word.text for word in words)
    inside = {place for found in _QUANTITY.finditer(text) for place in range(found.start() + 1, found.end())}
    joined: list[Word] = []
    for word, place in zip(words, accumulate((len(word.text) for word in words), initial=0), strict=False):
        if place in inside and _width(joined[-1].text + word.text) <= ROW:
            head = joined.pop()
            word = Word(head.text + word.text, head.start, word.end, min(head.probability, word.probability))
        joined.append(word)
    return joined


def _lingering(cue: Cue, next_start: float) -> Cue:
    return replace(cue, end=min(max(cue.end + LINGER_S, cue.start + SHORTEST_S), next_start))


def _split(words: Sequence[Word]) -> Iterator[Cue]:
    if not words:
        return
    rows = _rows(words)
    if rows and (words[-1].end - words[0].start <= LONGEST_S or len(words) == 1):
        yield Cue(words[0].start, words[-1].end, rows)
    else:
        cut = _best_cut(words, range(1, len(words)))
        yield from _split(words[:cut])
        yield from _split(words[cut:])


def _rows(words: Sequence[Word]) -> tuple[str, ...] | None:
    width = _width(_text(words))
    if width <= ROW or len(words) == 1:
        return (_text(words),)
    if width > 2 * ROW + 1:
        return None
    fitting = [
        i for i in range(1, len(words)) if max(_width(_text(words[:i])), _width(_text(words[i:]))) <= ROW
    ]
    if not fitting:
        return None
    cut = _best_cut(words, fitting)
    return _text(words[:cut]), _text(words[cut:])


def _best_cut(words: Sequence[Word], candidates: Iterable[int]) -> int:
    """Near the middle; rather after punctuation or at a pause, and not after an article or the like."""
    edges = list(accumulate((len(word.text) for word in words), initial=0))

    def cost(cut: int) -> float:
        before = words[cut - 1]
        punctuated = not before.text[-1].isalnum()
        pause_s = min(words[cut].start - before.end, 1.0)
        small_word = not punctuated and len(before.text.strip()) <= 3
        return abs(edges[cut] / edges[-1] - 0.5) - 0.3 * punctuated - 0.3 * pause_s + 0.12 * small_word

    return min(candidates, key=cost)


def _text(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words).strip()


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
