"""Word error rate, Red Bee's caption accuracy, and term recall."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from engine.glossary import Glossary, Term, TermFinder, spellings
from engine.languages import UNSPACED
from engine.scoring.alignment import Alignment, stretches
from engine.scoring.numbers import in_digits
from engine.scoring.words import Word
from engine.translation.sentences import sentences

LONGEST_OVERLAP = 2
"""How many missing words a run of wrong ones can hide. Unbounded, one word would hide a lecture."""


def word_errors(reference: Sequence[Word], hypothesis: Sequence[Word]) -> int:
    return Levenshtein.distance([word.key for word in reference], [word.key for word in hypothesis])


def caption_errors(alignment: Alignment) -> Counter[str]:
    """How many are `wrong`, `missing` and of `style`."""
    errors: Counter[str] = Counter()
    for equal, said_at, heard_at in alignment.stretches:
        said = alignment.reference[said_at.start : said_at.stop]
        heard = alignment.hypothesis[heard_at.start : heard_at.stop]
        if equal:
            errors["style"] += sum(wrong for wrong, _ in groupby(map(_is_miscapitalised, said, heard)))
            continue
        for missing, wrong in _without_numbers(said, heard, alignment.lang):
            errors["wrong"] += wrong
            errors["missing"] += max(0, missing - wrong - LONGEST_OVERLAP) if wrong else missing
    return errors


def _is_miscapitalised(said: Word, heard: Word) -> bool:
    if said.written == heard.written or said.written.lower() != heard.written.lower():
        return False
    # Punctuation is free, and so is the capital that comes or goes with a full stop.
    opening, within = (said, heard) if said.starts_sentence else (heard, said)
    only_opens = opening.starts_sentence and not within.starts_sentence
    return not (only_opens and opening.written == within.written[:1].upper() + within.written[1:])


def _without_numbers(said: list[Word], heard: list[Word], lang: str) -> list[tuple[int, int]]:
    """How many words of each side are left in each run of errors, once numbers are spelled alike."""
    if said and heard and any(word.key[0].isdigit() for word in said + heard):
        one, other = (
            [Word(key, key, "", 0) for key in in_digits([word.key for word in side], lang)]
            for side in (said, heard)
        )
        runs = list(stretches(one, other))
        if any(run.equal for run in runs):
            return [(len(run.reference), len(run.hypothesis)) for run in runs if not run.equal]
    return [(len(said), len(heard))]


def term_counts(glossary: Glossary, text: str, lang: str) -> Counter[str]:
    """How often each term occurs, on its own, so that a longer one hides none."""
    uncased = text.islower() or text.isupper()  # as CTM files often are: capitals tell nothing then
    pieces = [(piece.lower(), piece) for piece in sentences(text)]
    counts: Counter[str] = Counter()
    for term in glossary:
        name = spellings(term).get(lang) or (term.text if term.keep or term.lang is None else "")
        if name not in counts and (clue := re.search(r"\w" if lang in UNSPACED else r"\w+", name.lower())):
            finder = TermFinder((Term(name.lower() if uncased else name),), lang)
            counts[name] = sum(len(finder.find(piece)) for lowered, piece in pieces if clue[0] in lowered)
    return +counts
