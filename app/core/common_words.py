"""How common words are in each language. The commonest say nothing of a subject, and much of a language.

The first use of a language reads its list, which takes up to a tenth of a second: do that off the event loop.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

COMMON = 250
MOST_WORDS = 2_000
"""Of a long text, so many are looked at."""
FEWEST_BYTES = 4
"""Anything shorter, such as "sin" or "det", is a word in some language."""
# Rarities and leads are powers of ten. The lists end at one word in a million.
UNLISTED = 7.0
EXPECTED_LEAD, ENGLISH_LEAD = 2.0, 1.0
_SCRIPTS = {
    "ja": "[\u3040-\u30ff]",
    "ko": "[\uac00-\ud7af]",
    "th": "[\u0e00-\u0e7f]",
    "zh": "[\u3400-\u9fff]",
}
_LIST_NAMES = {"no": "nb", "tl": "fil", "bs": "sh", "hr": "sh", "sr": "sh"}


@functools.cache
def common_words(lang: str) -> frozenset[str]:
    from wordfreq import available_languages, top_n_list

    return frozenset(top_n_list(lang, COMMON, "small") if lang in available_languages("small") else ())


def written_in(text: str, expected: str, others: Iterable[str]) -> str:
    """`expected`, unless its script gives the text away, or its words are far likelier in one of `others`."""
    from wordfreq.tokens import simple_tokenize

    runs = len(re.findall(r"[^\W\d_]+", text))
    for lang, script in _SCRIPTS.items():
        if len(re.findall(script, text)) > runs / 2:
            return "ja" if (lang, expected) == ("zh", "ja") else lang
    tokens = simple_tokenize(unicodedata.normalize("NFKC", text).replace("’", "'"))
    words = [word for word in tokens if len(word) > 1 and word[0].isalpha()]  # a lone letter is a variable
    if len("".join(words).encode()) < FEWEST_BYTES:
        return expected
    hashes = np.array([hash(word) for word in words[:: len(words) // MOST_WORDS + 1]], np.int64)
    rarities = {lang: _rarities(hashes, lang) for lang in (expected, *others)}
    leads = {"en": ENGLISH_LEAD, expected: EXPECTED_LEAD}
    best = min(rarities, key=lambda lang: rarities[lang].sum() - leads.get(lang, 0))
    # Or a language that has no list would be taken for any that shares a word with it.
    return best if 2 * np.count_nonzero(rarities[best] < UNLISTED) >= len(hashes) else expected


def _rarities(hashes: NDArray[np.int64], lang: str) -> NDArray[np.float64]:
    listed, rarities = _word_list(lang)
    if not len(listed):
        return np.full(len(hashes), UNLISTED)
    places = listed.searchsorted(hashes) % len(listed)
    return np.where(listed[places] == hashes, rarities[places] / 100, UNLISTED)


@functools.cache
def _word_list(lang: str) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
    """Sorted hashes, with their rarities in hundredths. As strings, thirty lists would take over 100 MB."""
    from wordfreq import available_languages, read_cBpack

    path = available_languages("small").get(_LIST_NAMES.get(lang, lang))
    # The lists of these scripts would match nothing but the English words in them.
    by_rarity = read_cBpack(path) if path and lang not in _SCRIPTS else []
    hashes = np.array([hash(word) for words in by_rarity for word in words], np.int64)
    rarities = np.arange(len(by_rarity), dtype=np.int16).repeat([len(words) for words in by_rarity])
    order = hashes.argsort()
    return hashes[order], rarities[order]
