"""The words that are counted: without case and punctuation, and single characters in Chinese."""

import unicodedata
from itertools import islice
from typing import NamedTuple

import regex

from engine.languages import UNSPACED

_CHARACTER = regex.compile(r"[\p{L}\p{N}]\p{M}*")
_WORD = regex.compile(
    r"""\p{L}(?:\.\p{L})+(?![\p{L}\p{N}])                       # U.S.
    | [\p{L}\p{N}](?:[\p{L}\p{N}\p{M}] | ['’ʼ´`](?=\p{L}) | (?<=\d)[.,](?=\d))*  # don't, 3.14
      (?:(?<=\p{L})(?:\+\+|\#))?                                # C++""",
    regex.VERBOSE,
)
_NOT_SPELLING = regex.compile(r"['’ʼ´`]|(?<!\d)\.|(?<=\d)[.,](?=\d{3}(?!\d))")
_SENTENCE_END = regex.compile(r"[.!?:…。！？]")


class Word(NamedTuple):
    key: str
    """Equal for words that count as the same."""
    written: str
    before: str
    """The spaces and punctuation since the last word."""
    start: int
    """Its place in the text."""

    @property
    def starts_sentence(self) -> bool:
        return self.start == len(self.before) or bool(_SENTENCE_END.search(self.before))


def words(text: str, lang: str) -> list[Word]:
    found, end = [], 0
    for match in _pattern(lang).finditer(text):
        written = unicodedata.normalize("NFKC", match[0])
        if not written.isalpha():
            written = _NOT_SPELLING.sub("", written).replace(",", ".").replace(" ", "")
        found.append(Word(written.casefold() or match[0], written, text[end : match.start()], match.start()))
        end = match.end()
    return found


def count(text: str, lang: str, up_to: int) -> int:
    return sum(1 for _ in islice(_pattern(lang).finditer(text), up_to))


def _pattern(lang: str) -> "regex.Pattern[str]":
    return _CHARACTER if lang in UNSPACED else _WORD
