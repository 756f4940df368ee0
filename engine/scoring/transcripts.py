"""Word error rate, Red Bee's caption accuracy, and term recall."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from engine.glossary import Glossary, Term, TermFinder, spellings
from engine.scoring.alignment import Alignment, stretches
from engine.scoring.numbers import in_digits
from engine.scoring.words import Word, words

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
    """How often each term occurs, also within a longer one."""
    uncased = text.islower() or text.isupper()  # as CTM files often are: capitals tell nothing then
    by_length: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for term in glossary:
        if name := spellings(term).get(lang) or (term.text if term.keep or term.lang is None else None):
            by_length[len(words(name, lang))][name.lower() if uncased else name] = name
    counts: Counter[str] = Counter()
    for names in by_length.values():
        finder = TermFinder(tuple(map(Term, names)), lang)
        counts.update(names[found.term.text] for found in finder.find(text))
    return counts
