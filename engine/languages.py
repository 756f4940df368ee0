"""Language codes as people type them."""

import re

from babel import Locale

from engine.errors import AudimaxError

# Languages written without spaces between words.
UNSPACED = frozenset({"zh", "ja", "th", "lo", "my", "yue", "km", "bo"})
RIGHT_TO_LEFT = frozenset({"ar", "fa", "he", "ps", "sd", "ur", "yi"})
WIDE_CHARACTER = 3  # a Chinese character says about as much as three letters

_ENGLISH_NAMES = Locale("en").languages
_CODES_BY_NAME: dict[str, str] = {
    name.lower(): code for code, name in _ENGLISH_NAMES.items() if "_" not in code
}


def language_code(typed: str) -> str:
    """`zh-CN`, `DE`, `de_AT` and `German` become zh, de, de and de."""
    spelling = typed.strip().lower()
    code = re.split(r"[-_]", spelling)[0]
    if code in _ENGLISH_NAMES:
        return code
    if spelling in _CODES_BY_NAME:
        return _CODES_BY_NAME[spelling]
    raise AudimaxError(f"Unknown language {typed!r}: use a code such as en, de or zh.")


def language_codes(typed: str) -> tuple[str, ...]:
    """Of a list such as `de, zh`, each once. It may be empty."""
    return tuple(dict.fromkeys(language_code(each) for each in typed.split(",") if each.strip()))


def english_name(code: str) -> str:
    return str(_ENGLISH_NAMES.get(code, code))


def expected_with(*named: str) -> tuple[str, ...]:
    """English turns up in lectures in any language."""
    return tuple(sorted({*named, "en"}))


def text_length(text: str, lang: str) -> int:
    """In letters of an alphabet."""
    return len(text) * (WIDE_CHARACTER if lang in UNSPACED else 1)


def with_direction(text: str, lang: str) -> str:
    """For plain text, whose direction is taken from its first letter, even that of a Latin term."""
    return f"\N{RIGHT-TO-LEFT MARK}{text}" if lang in RIGHT_TO_LEFT else text
