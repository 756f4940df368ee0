"""Each language's commonest words. They say nothing of a text's subject, and much of its language."""

import functools
import re
from collections.abc import Iterable

COMMON = 250
CLEAR_LEAD = 2
_SCRIPTS = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7af]", "zh": "[\u3400-\u9fff]"}


@functools.cache
def common_words(lang: str) -> frozenset[str]:
    """The first call for a language takes a tenth of a second: make it off the event loop."""
    from wordfreq import available_languages, top_n_list

    return frozenset(top_n_list(lang, COMMON, "small") if lang in available_languages("small") else ())


def written_in(text: str, expected: str, others: Iterable[str]) -> str:
    """`expected`, unless the text is clearly in one of `others`, or in Chinese, Japanese or Korean."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    for lang, script in _SCRIPTS.items():
        if len(re.findall(script, text)) > len(words) / 2:
            return "ja" if (lang, expected) == ("zh", "ja") else lang
    known = {
        lang: sum(word in common_words(lang) for word in words if len(word) > 1)
        for lang in (expected, *others)
    }
    if expected in _SCRIPTS:  # their lists hold English words too
        known[expected] = len(re.findall(_SCRIPTS[expected], text))
    best = max(known, key=known.__getitem__)
    return best if known[best] >= known[expected] + CLEAR_LEAD else expected
