"""What a reader need not see: fillers and stammers. The caption itself stays as recognised."""

import re
from itertools import pairwise

FILLERS = {
    # "um" is a German word and "er" one too, so each language has its own list.
    "en": {"uh", "uhh", "um", "umm", "uhm", "erm"},
    "de": {"äh", "ähh", "ähm", "öh", "öhm", "ehm"},
    "fr": {"euh", "heu"},
    "es": {"ehm"},
    "it": {"ehm"},
    "nl": {"uh", "uhm", "ehm"},
}

# Only words that no sentence doubles on purpose: not "that that", "had had", "is is", "die die",
# nor "a a", which may be a formula.
NEVER_DOUBLED = {
    "en": {"the", "an", "we", "they", "we're", "i'm", "it's", "but", "if", "of", "because", "which"},
    "de": {"ich", "wir", "dass", "wenn", "weil", "aber", "im", "zum", "zur", "vom", "also"},
}

_WORD = re.compile(r"(?P<word>\w+(?:['’-]\w+)*)(?:,|-|…|\.\.\.)?\s*")


def hidden_spans(text: str, lang: str) -> list[tuple[int, int]]:
    """Where `text` has fillers and stammered repeats, as ordered (start, end) in code points."""
    fillers, never_doubled = FILLERS.get(lang, set()), NEVER_DOUBLED.get(lang, set())
    spans, words = [], []
    for match in _WORD.finditer(text):
        # In capitals it is an abbreviation.
        if match["word"].lower() in fillers and not match["word"].isupper():
            spans.append(match.span())
        else:
            words.append(match)
    for first, second in pairwise(words):
        word = first["word"].lower()
        doubled = word == second["word"].lower() and (word in never_doubled or first["word"] == "I")
        if doubled and not re.search(r"[.?!;:]", text[first.end() : second.start()]):
            spans.append(first.span())
    return sorted(spans)
