"""Steering recognition towards a course's own terms.

A whole glossary in the prompt makes Whisper write terms that nobody said, and does not fit there.
So a term is in the prompt only while a doubtful word that sounds like it is still uncommitted.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from engine.glossary import Glossary, spellings
from engine.speech.pieces import Piece

MOST_HINT_TOKENS = 60
MOST_WORDS = 5
HINT_FROM, RESPELL_FROM, REPLACE_COMMON_WORD_FROM = 66, 82, 92  # likeness, in percent
SHORTEST_HINTED, SHORTEST_RESPELLED = 3, 6  # letters
SURE, DOUBTFUL = 0.9, 0.6

_SOUND_ALIKE = {"ph": "f", "th": "t", "ch": "k", "q": "k", "c": "k", "z": "s", "y": "i", "w": "v"}
_CONSONANTS = str.maketrans("bdgv", "ptkf", "aeiouh")


@dataclass(frozen=True)
class Likeness:
    """The pieces from `start` to `end` sound like `term`."""

    start: int
    end: int
    term: str
    percent: float


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _sound(text: str) -> str:
    """A rough spelling by ear, then its consonants again: vowels are what Whisper mishears most."""
    sound = _letters(unicodedata.normalize("NFKD", text))
    for written, spoken in _SOUND_ALIKE.items():
        sound = sound.replace(written, spoken)
    return re.sub(r"(\D)\1+", r"\1", sound + sound.translate(_CONSONANTS))


class Terms:
    """One stream's glossary in its spoken language, and the terms that are in its prompt now."""

    def __init__(self, glossary: Glossary, lang: str, tokenize: Callable[[str], list[int]]) -> None:
        self._tokenize = tokenize
        known = (spellings(term).get(lang) or spellings(term).get(None) for term in glossary)
        self._terms = {
            _sound(text): text for text in known if text and len(_letters(text)) >= SHORTEST_HINTED
        }
        self._sounds = list(self._terms)
        self._hinted: list[str] = []

    @property
    def hints(self) -> list[int]:
        return self._tokenize(f" {', '.join(self._hinted)}.")[:MOST_HINT_TOKENS] if self._hinted else []

    def steer(self, pieces: Sequence[Piece]) -> tuple[list[Piece], int | None]:
        """The pieces with evident misspellings mended, and from where a new hint deserves a pass."""
        steered, again = list(pieces), None
        hinted: list[str] = []
        for like in sorted(self._likenesses(pieces), key=lambda like: -like.start):
            heard = pieces[like.start : like.end]
            if _is_misspelling(heard, like):
                steered[like.start : like.end] = [self._respelled(heard, like.term)]
                again = again and again - len(heard) + 1
            elif not _same_but_for_ending(heard, like.term):
                hinted.append(like.term)
                if like.term not in self._hinted:
                    again = like.start
        self._hinted = list(dict.fromkeys(hinted))
        return steered, again

    def _likenesses(self, pieces: Sequence[Piece]) -> list[Likeness]:
        """The best matches that do not overlap."""
        places = [index for index, piece in enumerate(pieces) if piece.is_word] if self._terms else []
        found = []
        for first, start in enumerate(places):
            for last in places[first : first + MOST_WORDS]:
                heard = pieces[start : last + 1]
                if not heard[0].text[0].isspace() and heard[0].text.isascii():
                    break
                sound = _sound("".join(piece.text for piece in heard))
                cutoff = _least_likeness(heard)
                if best := process.extractOne(sound, self._sounds, scorer=fuzz.ratio, score_cutoff=cutoff):
                    found.append(Likeness(start, last + 1, self._terms[best[0]], best[1]))
        chosen: list[Likeness] = []
        # Length counts for a little, so that a full name wins over its surname.
        for like in sorted(found, key=lambda like: -like.percent - len(like.term) / 2):
            if all(like.end <= other.start or other.end <= like.start for other in chosen):
                chosen.append(like)
        return chosen

    def _respelled(self, heard: Sequence[Piece], term: str) -> Piece:
        first = heard[0].text
        if first.lstrip()[:1].isupper() and term.islower():
            term = term[0].upper() + term[1:]
        text = " " * first[0].isspace() + term
        probability = min(piece.probability for piece in heard)
        return Piece(tuple(self._tokenize(text)), text, probability, heard[0].start, heard[-1].end)


def _least_likeness(heard: Sequence[Piece]) -> int:
    """What reads as ordinary words is probably just that. Common words are those of one token."""
    common = all(len(piece.tokens) == 1 for piece in heard)
    if common and len(heard) == 1:
        return REPLACE_COMMON_WORD_FROM
    return RESPELL_FROM if common or min(piece.probability for piece in heard) >= SURE else HINT_FROM


def _same_but_for_ending(heard: Sequence[Piece], term: str) -> bool:
    said, written = _letters("".join(piece.text for piece in heard)), _letters(term)
    return said.startswith(written) or written.startswith(said)


def _is_misspelling(heard: Sequence[Piece], like: Likeness) -> bool:
    text = "".join(piece.text for piece in heard).strip()
    if len(_letters(like.term)) < SHORTEST_RESPELLED or text.casefold() == like.term.casefold():
        return False
    if re.findall(r"\d+", text) != re.findall(r"\d+", like.term) or re.search(r"\w\w[,.;:?!] ", text):
        return False
    doubt = min(piece.probability for piece in heard if piece.is_word)
    if _letters(text) == _letters(like.term):
        return doubt < SURE
    if _same_but_for_ending(heard, like.term):
        return False
    return doubt < (SURE if like.percent == 100 else DOUBTFUL) and like.percent >= RESPELL_FROM
