"""What search takes for a word."""

import re
import unicodedata

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
"""Thai, Lao, Burmese, Khmer, kana and Chinese characters: scripts with no spaces between words."""
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `re`
LETTER = f"(?:[^\\W_{UNSPACED}]|[{_INDIC}])"
WORD = re.compile(f"([{UNSPACED}]+)|({LETTER}+)")
"""Group 1 is a run of an unspaced script, group 2 any other word."""
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0655]")


def folded(text: str) -> str:
    """Without case, accents and width, so that `Größe` is found by `grosse`."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(len(run) - 1)]


def index_words(text: str) -> set[str]:
    """An unspaced script is indexed by its characters and by their pairs."""
    found: set[str] = set()
    for run, word in WORD.findall(folded(text)):
        if run:
            found.update(run, pairs(run))
        else:
            found.add(word)
    return found
