"""A course's own terms, and how they are found in text."""

import re
from typing import NamedTuple

from msgspec import Struct, field


class Term(Struct, frozen=True, omit_defaults=True):
    text: str
    lang: str | None = None
    """The language that `text` is in; None for names and abbreviations that are the same in all."""
    translations: dict[str, str] = field(default_factory=dict)
    """Fixed translations, by language."""
    keep: bool = False
    """Do not translate."""


Glossary = tuple[Term, ...]


# Endings of plurals and cases. Other languages match a term only as it is written.
ENDINGS = {
    "de": ("e", "n", "s", "m", "r", "en", "es", "em", "er", "ern", "nen"),
    "en": ("s", "es"),
    "es": ("s", "es"),
    "fr": ("s", "e", "es"),
}
_SHORTEST_INFLECTED = 4
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED_SCRIPTS}]|(?:(?![{_UNSPACED_SCRIPTS}])[\w\u0900-\u0dff])+[+#]*")


def spellings(term: Term) -> dict[str | None, str]:
    """The term by language. None stands for every language."""
    return {term.lang: term.text} | ({} if term.keep else {**term.translations})


def rendering(term: Term, lang: str) -> str | None:
    """What the term must be called in a language, if that is fixed."""
    return term.text if term.keep or term.lang == lang else term.translations.get(lang)


class Occurrence(NamedTuple):
    start: int
    end: int
    term: Term
    ending: str
    """What the text adds to the term's last word, such as a plural s."""


class TermFinder:
    """Finds a glossary's terms in text of one language, in time that does not grow with the glossary.

    Hyphens count as spaces. Case is ignored, except that an abbreviation (`IT`) and a German noun
    (`Menge`, `Folge`) need their capitals. The longest term wins, and of equal ones the first.
    """

    def __init__(self, glossary: Glossary, lang: str) -> None:
        self._lang = lang
        self._terms: dict[tuple[str, ...], list[tuple[list[str], Term]]] = {}
        self._beginnings: set[tuple[str, ...]] = set()
        for term in glossary:
            known = spellings(term)
            words = _WORD.findall(known.get(lang) or known.get(None) or (term.text if term.keep else ""))
            key = tuple(word.lower() for word in words)
            if key:
                self._terms.setdefault(key, []).append((words, term))
                self._beginnings.update(key[:length] for length in range(1, len(key) + 1))

    def find(self, text: str) -> list[Occurrence]:
        words = list(_WORD.finditer(text))
        found: list[Occurrence] = []
        for first, word in enumerate(words):
            if not (found and word.start() < found[-1].end) and (match := self._longest(text, words, first)):
                found.append(match)
        return found

    def _longest(self, text: str, words: list[re.Match[str]], first: int) -> Occurrence | None:
        longest = None
        keys: list[tuple[str, ...]] = [()]
        for last in range(first, len(words)):
            if last > first and re.search(r"[,;!?]|[.:] ", text[words[last - 1].end() : words[last].start()]):
                break
            stems = self._stems(words[last][0].lower())
            keys = [(*key, stem) for key in keys for stem in stems if (*key, stem) in self._beginnings]
            if not keys:
                break
            said = [word[0] for word in words[first : last + 1]]
            for key in reversed(keys):
                for written, term in reversed(self._terms.get(key, [])):
                    if all(map(self._same_case, written, said)):
                        ending = said[-1][len(key[-1]) :]
                        longest = Occurrence(words[first].start(), words[last].end(), term, ending)
        return longest

    def _stems(self, word: str) -> list[str]:
        endings = [ending for ending in ENDINGS.get(self._lang, ()) if word.endswith(ending)]
        stems = [word.removesuffix(ending) for ending in endings]
        return [word, *(stem for stem in stems if len(stem) >= _SHORTEST_INFLECTED or word == stem + "s")]

    def _same_case(self, written: str, said: str) -> bool:
        if len(written) > 1 and written.isupper():
            return said.startswith(written)
        return not (self._lang == "de" and written[0].isupper() and said[0].islower())
