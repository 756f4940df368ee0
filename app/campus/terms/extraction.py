"""Technical terms, names and abbreviations: what a document says far more often than its language."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from wordfreq import available_languages, get_frequency_dict

from app.campus.terms.limits import LONGEST_TERM
from app.core.files.documents import joined_umlauts
from engine.glossary import Glossary, Term

MOST_FOUND = 250
# On the Zipf scale, log10 of uses in a billion words: "the" has 7.7, "protocol" 4.1, "eigenvalue" 2.4.
FUNCTION_WORD, COMMON, RARE = 5.65, 4.3, 3.3
CLEARLY = 1.5
"""On that scale, by how much all of a column's words together must be likelier in one language."""
SLIDE_LANGUAGES = ("en", "de", "fr", "es", "it")

_ADDRESS = re.compile(r"(?<!\S)\S*(?:://|www\.|@|\.(?:com|org|net|edu|de|eu)\b)\S*|\\[a-zA-Z]+")
# Adverbs, participles, prepositions and the verbs of instructions.
_NOT_A_NOUN_PHRASE = re.compile(
    r"(?<!p|o)(?<!ma|mb|mi)ly\b|[^e]ed$|\b(?:upon|often|once|inside|including|different|various|several"
    r"|older|specific|existing|following"
    r"|(?:assum|consider|perform|prevent|creat|us|provid|show|mak)(?:e|s|es|ing)?)\b"
)
_HAN = "\u3400-\u9fff"
_LETTER = rf"[^\W_{_HAN}\u3040-\u30ff]"
_TOKEN = re.compile(rf"{_LETTER}+(?:[-'’]{_LETTER}+)*(?:\+\+|#)?|\S")


def extract_terms(pages: list[str], lang: str) -> Glossary:
    """The most telling terms first."""
    lines = [_TOKEN.findall(line) for line in _lines(pages)]
    words = _Words(lines, lang)
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        for phrase in words.phrases(line):
            forms[phrase.lower()][phrase] += 1
    _merge_inflections(forms, words.written_in)
    counts = {key: spellings.total() for key, spellings in forms.items()}
    nested = _nested_counts(counts)
    scored = _han_terms(pages, lang) if words.written_in in ("zh", "ja") else {}
    for key, spellings in forms.items():
        # A heading's capitals are not the term's.
        text = key if key in spellings else spellings.most_common(1)[0][0]
        if len(text) <= LONGEST_TERM and (score := words.score(text, counts[key], counts[key] - nested[key])):
            scored[text] = score
    best = sorted(scored, key=lambda text: (-scored[text], text))[:MOST_FOUND]
    return tuple(Term(text, None if words.is_name(text) else lang) for text in best)


def language_of(texts: Sequence[str], candidates: Iterable[str], likely: str) -> str | None:
    """That of a column of terms, if it is clear. Language detectors are trained on sentences."""
    text = unicodedata.normalize("NFKC", " ".join(texts[:200])).casefold()
    words = [word for word in _TOKEN.findall(text) if word[0].isalpha()]
    # By their characters alone, Chinese terms might be Japanese too.
    codes = (set(candidates) & set(available_languages())) - (set() if re.search("[ぁ-ヿ]", text) else {"ja"})

    def ranked(codes: Iterable[str], wordlist: str) -> list[tuple[float, str]]:
        tables = ((get_frequency_dict(code, wordlist), code) for code in codes)
        scores = ((sum(math.log10(table.get(word, 1e-9)) for word in words), code) for table, code in tables)
        return sorted(scores, reverse=True)

    nearest = {code for _score, code in ranked(codes, "small")[:3]} | (codes & {likely, "en", "de"})
    (best, lang), (second, _other), *_rest = ranked(nearest, "best")
    return lang if best - second >= max(CLEARLY, 0.15 * len(words)) else None


def _lines(pages: list[str]) -> Iterator[str]:
    """A line that is repeated, as headers, footers and slides that build up are, counts once."""
    text = joined_umlauts(unicodedata.normalize("NFKC", "\n".join(pages)))
    lines = unicodedata.normalize("NFC", _ADDRESS.sub(";", text)).splitlines()
    yield from {re.sub(r"\b\d+\b|\s", "", line): line for line in lines}.values()


class _Words:
    def __init__(self, lines: list[list[str]], lang: str) -> None:
        self._seen = Counter(word for line in lines for word in line)
        self._total = max(self._seen.total(), 1000)
        # Slides are often in English, whatever the lecturer speaks.
        candidates = [
            code for code in dict.fromkeys([lang, *SLIDE_LANGUAGES]) if code in available_languages()
        ]
        frequent = [word.casefold() for word, _ in self._seen.most_common(100) if word.isalpha()]
        self.written_in = max(
            candidates, key=lambda code: sum(get_frequency_dict(code, "small").get(w, 0) for w in frequent)
        )
        self._frequencies = [get_frequency_dict(code) for code in dict.fromkeys([self.written_in, "en"])]
        self._zipfs: dict[str, float] = {}

    def zipf(self, word: str) -> float:
        if word not in self._zipfs:
            key = word.casefold().replace("’", "'")
            if "-" in key:  # as common as its rarest part, less a little for the combination
                self._zipfs[word] = min(map(self.zipf, key.split("-"))) - 0.7
            else:
                self._zipfs[word] = math.log10(
                    1e9 * max(*(table.get(key, 0) for table in self._frequencies), 1e-8)
                )
        return self._zipfs[word]

    def is_abbreviation(self, word: str) -> bool:
        capitals = max(sum(map(str.isupper, part)) for part in word.split("-"))
        shouted = word.isupper() and (
            self.zipf(word) > FUNCTION_WORD
            or (len(word) > 3 and self.zipf(word) > COMMON)
            or word.lower() in self._seen
        )
        return (
            (capitals > 1 and not shouted)
            or word.endswith(("++", "#"))
            or bool(re.fullmatch(r"[a-z]+[A-Z][a-z]+", word))
        )

    def is_name(self, text: str) -> bool:
        words = text.split()
        if all(map(self.is_abbreviation, words)):
            return True
        if any(map(self.is_abbreviation, words)):
            return False
        capitalised = all(word[0].isupper() and word.lower() not in self._seen for word in words)
        # In German a capital says little, so there the first word must be rare too.
        unusual = self.written_in != "de" or self.zipf(words[0]) < COMMON
        return len(words) > 1 and capitalised and unusual and min(map(self.zipf, words)) < RARE

    def phrases(self, line: list[str]) -> Iterator[str]:
        """Up to three words in a row, with no function word or punctuation among them."""
        for is_content, group in groupby(line, self._is_content):
            run = [re.sub(r"['’]s$", "", word) for word in group] if is_content else []
            for first in range(len(run)):
                for last in range(first, min(first + 3, len(run))):
                    if self.written_in != "de" or last == first or run[last][0].isupper():
                        yield " ".join(run[first : last + 1])

    def score(self, text: str, count: int, alone: int) -> float:
        """0 for what is no term. `alone` counts the uses outside a longer phrase."""
        words = text.split()
        rarest = min(map(self.zipf, words))
        if self.written_in == "en" and _NOT_A_NOUN_PHRASE.search(text.lower()) and not self.is_name(text):
            return 0
        weight = (1 + math.log(count)) * (FUNCTION_WORD - max(rarest, 2))
        if len(words) > 1:
            named = len(words) == 2 and self.is_name(text)
            recurring = alone >= 2 and (rarest < COMMON + 0.4 or alone >= 4)
            return weight + 1 if recurring or (named and alone) else 0
        if self.is_abbreviation(text):
            return (1 + math.log(count)) * 3.5
        if len(text) < 4 or not text.replace("-", "").isalpha():
            return 0
        if self.written_in == "de" and text.islower() and count < 3:  # mostly verbs, in one of many forms
            return 0
        overused = count >= 3 and rarest < COMMON and count / self._total > 100 * 10 ** (rarest - 9)
        return weight if rarest < RARE - 0.2 * (count == 1) or overused else 0

    def _is_content(self, word: str) -> bool:
        if self.is_abbreviation(word):
            return True
        return len(word) > 2 and word[0].isalpha() and (self.zipf(word) < FUNCTION_WORD or "-" in word)


def _merge_inflections(forms: dict[str, Counter[str]], lang: str) -> None:
    endings = ("en", "es", "e", "n", "s") if lang == "de" else ("s", "es")
    for key in sorted(forms, key=len, reverse=True):
        stems = (key.removesuffix(ending) for ending in endings if key.endswith(ending))
        if stem := next((stem for stem in stems if stem in forms and len(stem) > 2), None):
            forms[stem][forms[stem].most_common(1)[0][0]] += forms.pop(key).total()


def _nested_counts(counts: dict[str, int]) -> Counter[str]:
    """For each phrase, the count of the most frequent recurring phrase that contains it."""
    nested: Counter[str] = Counter()
    for key, count in counts.items():
        if count > 1 and " " in key:
            for part in (key.partition(" ")[2], key.rpartition(" ")[0]):
                nested[part] = max(nested[part], count)
    return nested


def _han_terms(pages: list[str], lang: str) -> dict[str, float]:
    """Without spaces, a term is a recurring run of characters that is not always part of a longer one."""
    frequencies = get_frequency_dict(lang)
    runs = re.findall(f"[{_HAN}]+|[\u30a0-\u30ff]+", "\n".join(_lines(pages)))
    counts = Counter(
        run[i : i + size] for run in runs for size in range(2, 9) for i in range(len(run) - size + 1)
    )
    partial = {
        part for text, count in counts.items() for part in (text[1:], text[:-1]) if counts.get(part) == count
    }
    return {
        text: (1 + math.log(count)) * min(len(text), 4)
        for text, count in counts.items()
        if count >= 3
        and text not in partial
        and frequencies.get(text, 0) < 10 ** (COMMON - 9)
        and all(frequencies.get(edge, 0) < 2e-3 for edge in (text[0], text[-1]))
    }
