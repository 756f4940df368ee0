"""Spoken formulas in English and German, written as symbols, which need no translation."""

import re
from collections.abc import Iterator
from functools import cache

_NUMBERS = {
    "en": "zero one two three four five six seven eight nine ten eleven twelve",
    "de": "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
}
NUMBER_WORDS = {lang: words.split() for lang, words in _NUMBERS.items()}
_GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon theta lambda pi rho sigma tau phi psi omega".split(),  # noqa: SIM905
        "αβγδεθλπρστφψω",
        strict=True,
    )
)
_BEFORE = {
    "en": {"square root of": "√"},
    "de": {"quadratwurzel aus": "√", "wurzel aus": "√", "wurzel von": "√", "wurzel": "√"},
}
_BETWEEN = {
    "en": {
        "raised to the power of": "^",
        "to the power of": "^",
        "to the power": "^",
        "to the": "^",
        "divided by": " / ",
        "times": " × ",
        "plus": " + ",
        "minus": " − ",
    },
    "de": {"hoch": "^", "geteilt durch": " / ", "mal": " × ", "plus": " + ", "minus": " − "},
}
_AFTER = {
    "en": {"squared": "^2", "cubed": "^3", "factorial": "!"},
    "de": {"zum quadrat": "^2", "quadrat": "^2", "fakultät": "!"},
}
_OF = {"en": "of", "de": "von"}
_RAISED = str.maketrans("0123456789−nikx", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿⁱᵏˣ")


def formulas(text: str, lang: str) -> Iterator[tuple[int, int, str]]:
    """Each formula's start, end and symbols. An exponent or a root takes the one operand after it."""
    if lang not in _OF:
        return
    for match in _formula(lang).finditer(text):
        symbols = _in_symbols(match[0], lang)
        # "from one to the two others" and "x to the left" are no powers.
        doubtful = re.fullmatch(rf"\w+ to the ({'|'.join(NUMBER_WORDS['en'])})", match[0], re.IGNORECASE)
        doubtful = doubtful and re.match(r" [a-z]+s\b", text[match.end() :])
        if not doubtful and re.search(r"[√^!(+×/−⁰¹²³⁴-⁹ⁿⁱᵏˣ]", symbols):
            yield match.start(), match.end(), symbols


@cache
def _formula(lang: str) -> re.Pattern[str]:
    before, between, after = ("|".join(table[lang]) for table in (_BEFORE, _BETWEEN, _AFTER))
    # In "five times a day", a is no variable.
    letter = rf"(?![ai] (?!(?:{between}|{after}|equals|is)\b)[a-z])[a-z]" if lang == "en" else "[a-z]"
    atom = rf"(?:{'|'.join([*NUMBER_WORDS[lang], *_GREEK])}|\d+(?:[.,]\d+)?[a-z]?|{letter})(?![\w'’]|\.\w)"
    operand = rf"(?:(?:{before}) )?(?:[fgh] {_OF[lang]} )?{atom}(?:[ -](?:{after})\b)?"
    return re.compile(rf"(?<![\w'’.,-]){operand}(?: (?:{between}) (?:minus )?{operand})*", re.IGNORECASE)


def _in_symbols(spoken: str, lang: str) -> str:
    words = {word: str(value) for value, word in enumerate(NUMBER_WORDS[lang])} | _GREEK
    table = _BEFORE[lang] | _BETWEEN[lang] | _AFTER[lang] | words
    phrases = "|".join(sorted(table, key=len, reverse=True))
    written = re.sub(rf"[ -]?\b({phrases})\b ?", lambda m: table[m[1].lower()], spoken, flags=re.IGNORECASE)
    written = re.sub(rf"([fgh]) {_OF[lang]} ?(\w+)", r"\1(\2)", written, flags=re.IGNORECASE)
    written = re.sub(r"(\^|[+×/−] ) − ", r"\1−", written)
    return re.sub(r"\^(−?(?:\d+|[nikx]))(?![\w.,])", lambda m: m[1].translate(_RAISED), written)
