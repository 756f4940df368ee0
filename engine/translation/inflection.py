"""The forms that a glossary's term can take in a sentence. A model that copies it leaves it as it is.

Rules propose forms, a list of the language's words confirms them, and the model chooses among them.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import takewhile

# The singular's ending and the plural's, the likeliest first.
PLURALS = {
    "es": "ión:iones z:ces :s :es",
    "fr": "al:aux au:aux eu:eux :s",
    "it": "io:i co:chi ca:che o:i ma:mi a:e e:i",
    "nl": ":en :s",
    "pt": "ão:ões al:ais m:ns :s :es",
}
LINKS = {"de", "des", "der", "du", "del", "di", "do", "da", "van", "von", "à", "a"}
"""What follows one of these in a term does not change: tables de hachage."""
UMLAUTS = {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}
# After most other German nouns, -er makes a new word: Teil, Teiler.
PLURAL_IN_ER = ("bild", "blatt", "buch", "fach", "feld", "glied", "haus", "land", "loch", "rand", "wort")
PLURAL_IN_EN = ("ung", "ion", "heit", "keit", "ät", "tor", "sor")
SHORTEST_HEAD = 3
RAREST, COMMON, FAR_RARER = 700, 560, 70
"""In hundredths of a power of ten: a form must occur once in ten million words."""
_LAST_VOWEL = re.compile(r"(?<=.)(au|[aou])(?=[^aeiouäöü]+$)")


def pattern(term: str, lang: str) -> re.Pattern[str]:
    """Finds it in any form, also as a part of a compound."""
    words = (
        "|".join(map(re.escape, sorted(forms(word, lang), key=len, reverse=True))) for word in term.split()
    )
    return re.compile(r"\w{0,2}[\s-]".join(f"({word})" for word in words), re.IGNORECASE)


def inflected(text: str, start: int, term: str, lang: str, likeliest: Callable[[Sequence[str]], str]) -> str:
    """The text with the term in its likeliest form, wherever it stands after `start`."""
    finder = pattern(term, lang)
    while match := finder.search(text, start):
        for number, word in reversed(list(enumerate(term.split(), 1))):  # the noun, then what agrees with it
            begins, ends = match.span(number)
            if len(others := forms(word, lang)) > 1 and not text[ends : ends + 1].isalpha():
                # The first letter stays: it may begin a sentence, or go on with a compound.
                text = likeliest([text[: begins + 1] + form[1:] + text[ends:] for form in others])
        start = match.start() + max(1, len(term) // 2)
    return text


def plural(term: str, lang: str) -> str:
    """Unchanged where its plural is not known."""
    if lang == "en":
        stem = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", term))
        return term if re.search(r"[^su]s$| of ", term) else f"{stem}s"
    words = term.split()
    changing = list(takewhile(lambda word: word not in LINKS, words))
    return " ".join([*(_plural(word, lang) for word in changing), *words[len(changing) :]])


@lru_cache(10_000)
def forms(word: str, lang: str) -> tuple[str, ...]:
    """The word itself first."""
    if lang != "de":
        return tuple(dict.fromkeys([word, plural(word, lang)]))
    if word.islower():
        stem = re.sub(r"e[rs]?$", "", word)
        others = [stem + ending for ending in ("e", "en", "er", "es", "em")] if stem != word else []
    else:
        many = _plural(word, lang)
        others = [
            form for form in (many, f"{many}n", f"{word}s", f"{word}es") if _rarity(word, form) < RAREST
        ]
    return tuple(dict.fromkeys([word, *others] if word not in LINKS else [word]))


def _plural(word: str, lang: str) -> str:
    if lang == "de":
        return re.sub(r"e[rs]$", "e", word) if word.islower() else _german_plural(word)
    rules = (rule.split(":") for rule in PLURALS.get(lang, "").split())
    proposed = (word.removesuffix(one) + many for one, many in rules if word.endswith(one))
    return next((form for form in proposed if form.lower() in _known_words(lang)), word)


def _german_plural(noun: str) -> str:
    changed = _LAST_VOWEL.sub(lambda vowel: UMLAUTS[vowel[0]], noun)
    if noun.lower().endswith(PLURAL_IN_ER):
        return f"{changed}er"
    if noun.endswith(PLURAL_IN_EN):
        return f"{noun}en"
    ends_in_el = bool(re.search("[^i]el$", noun))
    if noun.endswith(("er", "en")) or (ends_in_el and _rarity(noun, f"{noun}s") < RAREST):
        return noun  # Winkel, not Regel
    proposed = [f"{noun}n"] if ends_in_el or noun.endswith("e") else [f"{changed}e", f"{noun}e", f"{noun}en"]
    rarities = [_rarity(noun, form) for form in proposed]
    # Some are also forms of a verb, so the commonest is not always the plural: Beweise, beweisen.
    limit = min(RAREST, min(rarities) + FAR_RARER)
    return next((form for form, rarity in zip(proposed, rarities, strict=True) if rarity < limit), noun)


def _rarity(noun: str, form: str) -> int:
    """A German compound inflects as its last part does, which is listed where the whole is too rare."""
    known = _known_words("de")
    starts = range(len(noun) - SHORTEST_HEAD + 1)
    head = min(
        (start for start in starts if known.get(noun[start:].lower(), RAREST) < COMMON),
        default=0,
    )
    return known.get(form[head:].lower(), RAREST)


@cache
def _known_words(lang: str) -> dict[str, int]:
    from wordfreq import available_languages, read_cBpack  # slow to import

    by_rarity = read_cBpack(available_languages("best")[lang])
    return {word: rarity for rarity, words in enumerate(by_rarity[:RAREST]) for word in words}
