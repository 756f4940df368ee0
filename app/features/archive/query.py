"""What a reader typed into the search field: the words to look up, and where a text matches them."""

import functools
import re
import unicodedata
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from app.core.i18n import _
from app.lectures.search_words import LETTER, WORD, folded, pairs
from engine.errors import AudimaxError

LONGEST_QUERY = 200
SHORTEST_STEM = 4
"""From this length on, a word also finds those that begin with it."""
SNIPPET, SNIPPET_LEAD = 240, 60

_PART = re.compile(r'["“”„«»「」]([^"“”„«»「」]+)["“”„«»「」]?|([^\s"“”„«»「」,;，；、]+)')
_folded_character = functools.lru_cache(8192)(folded)


class Term(NamedTuple):
    word: str
    is_stem: bool = False


@dataclass(frozen=True)
class Query:
    terms: list[Term]
    """A matching line is in the index under all of them. The likely rarest come first."""
    patterns: list[re.Pattern[str]]

    def matches(self, text: str) -> bool:
        plain = folded(text)
        return all(pattern.search(plain) for pattern in self.patterns)

    def snippet(self, text: str) -> list[tuple[str, bool]]:
        """The text around the first match, in pieces, each with whether it is part of a match."""
        characters = [_folded_character(character) for character in text]
        plain = "".join(characters)
        hit = {
            at
            for pattern in self.patterns
            for match in pattern.finditer(plain)
            for at in range(*match.span())
        }
        # An accent of its own folds to nothing, and goes with the letter before it.
        marked = [end - 1 in hit for end in accumulate(map(len, characters))]
        first = marked.index(True) if True in marked else 0
        start = max(0, min(first - SNIPPET_LEAD, len(text) - SNIPPET))
        end = min(start + SNIPPET, len(text))
        edges = [start, *(at for at in range(start + 1, end) if marked[at] != marked[at - 1]), end]
        pieces = [(text[a:b], marked[a]) for a, b in pairwise(edges)]
        return [("…", False)] * (start > 0) + pieces + [("…", False)] * (end < len(text))


def parse(typed: str) -> Query | None:
    """None if it has no word. What stands in quotes, or is not parted by spaces, is a phrase."""
    if len(typed) > LONGEST_QUERY:
        raise AudimaxError(_("A search may have %(count)s characters at most.", count=LONGEST_QUERY))
    terms: set[Term] = set()
    patterns = []
    for quoted, bare in _PART.findall(typed):
        words, pieces = WORD.findall(folded(quoted or bare)), []
        for number, (run, word) in enumerate(words, 1):
            if run:
                terms.update(map(Term, pairs(run) or [run]))
                pieces.append(run)
            else:
                is_stem = not quoted and number == len(words) and _is_stem(word)
                terms.add(Term(word, is_stem))
                pieces.append(f"(?<!{LETTER}){word}" + (f"{LETTER}*" if is_stem else f"(?!{LETTER})"))
        if pieces:
            patterns.append(re.compile(r"[\W_]*".join(pieces)))
    return Query(sorted(terms, key=lambda term: (-len(term.word), term)), patterns) if terms else None


def _is_stem(word: str) -> bool:
    """Counted in sounds rather than characters, since a Korean syllable is one character."""
    return len(unicodedata.normalize("NFD", word)) >= SHORTEST_STEM
