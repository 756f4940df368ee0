"""Where text is cut for translation. Models trained on single sentences drop part of anything longer."""

import re
from collections.abc import Iterable
from functools import reduce

from engine.languages import UNSPACED

_SENTENCE_END = re.compile(r"""(\S*?)([.!?…؟।]+["'”“»)]*)\s+(?=\S)|[。！？]+[」”]?\s*(?=\S)""")
_CLAUSE_END = re.compile(r"[,;:،]\s+(?=\S)|[，；：、]\s*(?=\S)")
# After these, and after an initial or an ordinal, a full stop does not end the sentence.
_ABBREVIATION = re.compile(
    r"(?:^|\W)(?:\w|\d\d|Dr|Prof|Mrs?|Ms|St|Nr|Fig|Abb|Kap|bzw|ca|vgl|sog|ggf|evtl|inkl|vs|cf|al|Mme)$"
)
LONGEST_PIECE = 420
_UNIT = re.compile(r"\s*\S+")
_UNSPACED_UNIT = re.compile(r"\s*(?:[A-Za-z0-9][\w.,]*?(?![A-Za-z0-9]|[.,]\d)|\S)")


def first_cut(text: str) -> int | None:
    """Where the second sentence starts. A sentence too long for a model is cut at a clause or a word."""
    head = text[: LONGEST_PIECE + 1]
    for match in _SENTENCE_END.finditer(head):
        abbreviated = match[2] == "." and _ABBREVIATION.search(match[1])
        if not abbreviated and not head[match.end()].islower():
            return match.end()
    if len(text) <= LONGEST_PIECE:
        return None
    return (
        max((match.end() for match in _CLAUSE_END.finditer(head)), default=head.rfind(" ", 0, -1) + 1)
        or LONGEST_PIECE
    )


def sentences(text: str) -> list[str]:
    pieces, start = [], 0
    text = " ".join(text.split())
    while cut := first_cut(text[start : start + LONGEST_PIECE + 1]):
        pieces.append(text[start : start + cut].strip())
        start += cut
    return [*pieces, text[start:]] if text else []


def halves(sentence: str) -> list[str]:
    """Cut after the clause nearest its middle. Empty if it has only one."""
    cuts = [match.end() for match in _CLAUSE_END.finditer(sentence)]
    cut = min(cuts, key=lambda each: abs(2 * each - len(sentence)), default=0)
    return [sentence[:cut].strip(), sentence[cut:]] if cut else []


def units(text: str, lang: str) -> list[str]:
    """The words of a text, or its characters where it has no spaces. They join to the text again."""
    return (_UNSPACED_UNIT if lang in UNSPACED else _UNIT).findall(text)


def joined(first: str, second: str, lang: str) -> str:
    space = " " if first and second and (lang not in UNSPACED or lang == "th") else ""
    return first + space + second


def all_joined(texts: Iterable[str], lang: str) -> str:
    return reduce(lambda first, second: joined(first, second, lang), texts, "")


def repeats(text: str, lang: str, length: int) -> list[int]:
    """Where each run of `length` words starts that the text has had before."""
    words = units(text, lang)
    length *= 2 if lang in UNSPACED else 1
    keys = [word.strip(" ,.").lower() for word in words]
    seen, found, position = set(), [], 0
    for place, word in enumerate(words[: max(0, len(words) - length + 1)]):
        if (run := tuple(keys[place : place + length])) in seen:
            found.append(position)
        seen.add(run)
        position += len(word)
    return found
