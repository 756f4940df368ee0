"""What a translation must keep: fixed terms, formulas, numbers, units and negations.

A sentence is first translated with each fixed translation written into the source, which models
copy and inflect. Whatever is then missing is replaced by a placeholder and translated again.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from engine.glossary import Occurrence, TermFinder, rendering, spellings
from engine.languages import UNSPACED
from engine.translation import inflection
from engine.translation.formulas import NUMBER_WORDS, formulas
from engine.translation.negations import negation_lost
from engine.translation.quantities import NUMBER, digits, localised, unit_at
from engine.translation.sentences import repeats
from engine.translation.translator import Request, Translator

_BEFORE_A_VERB = re.compile(r"\b(?:I|we|you|they|let['’]s|can|will|should|must|could|would) $", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"QX ?(\d)", re.IGNORECASE)
_MOST_PLACEHOLDERS = 9
_SYMBOL = re.compile(r"[\^{}<\\~±²³¹×÷\u2070-\u2bff]")
_PLAIN_WORD = re.compile(r"\b[a-zà-ÿ]{3,}\b")
_WORDS = re.compile(r"""[^\s"„“”‚‘’«»…–—¿¡]*[^\s"„“”‚‘’«»…–—¿¡.,;:!?]""")


class Span(NamedTuple):
    start: int
    end: int
    literal: str
    """What stands in the translation for its placeholder."""
    inline: str | None
    """What a model reads in its place at first; None if only a placeholder will do."""
    kept: Callable[[str], bool]
    inflects: bool = False


@dataclass(frozen=True)
class Attempt:
    """One way of putting a request to a model."""

    request: Request
    prefix: str
    literals: tuple[str, ...]
    numbers: dict[str, str]

    def restore(self, translation: str) -> str:
        def literal(match: re.Match[str]) -> str:
            return self.literals[int(match[1]) - 1] if 0 < int(match[1]) <= len(self.literals) else ""

        rest = translation[len(self.request.prefix) :]
        rest = NUMBER.sub(lambda n: n[0] if n[0].isdigit() else self.numbers.get(digits(n[0]), n[0]), rest)
        return self.prefix + (_PLACEHOLDER.sub(literal, rest) if self.literals else rest)


class Guard:
    def __init__(
        self, request: Request, finder: TermFinder | None, translators: Sequence[Translator]
    ) -> None:
        self.request = request
        self._instructed = all(translator.follows_instructions for translator in translators)
        text, source, target = request.text, request.source, request.target
        spans = [
            _literal(start, end, NUMBER.sub(lambda n: localised(n[0], source, target) or n[0], symbols))
            for start, end, symbols in formulas(text, source)
        ]
        for occurrence in finder.find(text) if finder else ():
            if (fixed := _fixed(occurrence, request)) is not None:
                spans.append(
                    _term(occurrence, fixed, all(each.can_copy(fixed) for each in translators), target)
                )
        for word in _foreign(text, source):
            # A word need only be read by the first model; a symbol has to pass through them all.
            readers = translators if _is_symbol(word[0], source) else translators[:1]
            if not all(translator.can_copy(word[0]) for translator in readers):
                spans.append(_literal(*word.span(), word[0]))
        self._numbers = {}
        for number in NUMBER.finditer(text):
            if written := localised(number[0], source, target):
                self._numbers[digits(written)] = written
            if not text.startswith(("月", "월"), number.end()):  # other languages call a month by its name
                spans.append(_quantity(number, written or number[0], request))
        self._spans: list[Span] = []
        for span in spans:
            if all(span.end <= other.start or other.end <= span.start for other in self._spans):
                self._spans.append(span)
        self._spans.sort(key=lambda span: span.start)

    def attempt(self, masked: Collection[Span] = ()) -> Attempt:
        text, prefix = self.request.text, self.request.prefix
        literals: list[str] = []
        pieces, terms, position = [], [], 0
        for span in self._spans:
            said = text[span.start : span.end]
            if (span in masked or span.inline is None) and len(literals) < _MOST_PLACEHOLDERS:
                literals.append(span.literal)
                said = f"QX{len(literals)}"
                prefix = re.sub(
                    rf"(?<![a-zA-Z\d]){re.escape(span.literal)}(?![a-zA-Z\d])", said, prefix, count=1
                )
            elif self._instructed and span.inline == span.literal:
                terms.append((said, span.literal))
            else:
                said = span.inline or said
            pieces += [text[position : span.start], said]
            position = span.end
        request = replace(
            self.request, text="".join(pieces) + text[position:], prefix=prefix, terms=tuple(terms)
        )
        return Attempt(request, self.request.prefix, tuple(literals), self._numbers)

    def lost(self, translation: str) -> list[Span]:
        return [span for span in self._spans if not span.kept(translation)]

    @property
    def terms(self) -> list[str]:
        """The fixed translations that may change their form."""
        return list(dict.fromkeys(span.literal for span in self._spans if span.inflects))

    def lost_negation(self, translation: str) -> bool:
        return negation_lost(self.request.text, self.request.source, translation, self.request.target)

    def loop(self, translation: str) -> int | None:
        """Where the translation starts to go round in circles, as the speaker did not."""
        repeated = repeats(translation, self.request.target, 3)
        if len(repeated) <= 1:
            return None
        allowed = 1 + 2 * len(repeats(self.request.text, self.request.source, 2))
        return repeated[0] if len(repeated) > allowed else None

    def misleads(self, translation: str) -> bool:
        return self.lost_negation(translation) or self.loop(translation) is not None

    def rambles(self, translation: str) -> bool:
        """A few words in, and a sentence out: the model repeats itself or makes something up."""
        said = self.request.text.split()
        return self.request.source not in UNSPACED and len(translation.split()) > 2 * len(said) + 2

    def echoes(self, translation: str) -> bool:
        # Names and abbreviations rightly stay as they are, so only words in lower case count.
        said = set(_PLAIN_WORD.findall(self.request.text))
        return bool(said) and len(said & set(_PLAIN_WORD.findall(translation))) > 0.7 * len(said)

    def faults(self, translation: str) -> int:
        """How bad a translation is, as far as that can be told without understanding it."""
        lost = len(self.lost(translation)) + 2 * self.misleads(translation)
        return lost + self.rambles(translation) + self.echoes(translation) + (not translation)


def _foreign(text: str, lang: str) -> Iterator[re.Match[str]]:
    """Names and symbols that a model may have no letters for, and would drop: x², λ, Dvořák."""
    for word in _WORDS.finditer(text) if lang not in UNSPACED else ():
        plain = word[0].isascii() and word[0].isalnum()
        native = word[0].isalpha() and word[0] == word[0].lower() and lang not in ("de", "en")
        if _is_symbol(word[0], lang) or not (plain or native):
            yield word


def _is_symbol(word: str, lang: str) -> bool:
    return bool(_SYMBOL.search(word) or (lang != "el" and re.search("[Α-ω]", word)))


def _fixed(occurrence: Occurrence, request: Request) -> str | None:
    term = occurrence.term
    if term.keep:
        return term.text + occurrence.ending
    if request.source == "en" and _BEFORE_A_VERB.search(
        request.text, max(0, occurrence.start - 8), occurrence.start
    ):
        return None  # "we set", "you can limit": not the noun that the glossary means
    fixed = rendering(term, request.target)
    said = spellings(term).get(request.source, "").split()
    noun = request.source == "de" and bool(said) and said[-1][0].isupper()
    plural_endings = ("s", "es") if request.source != "de" else ("e", "n", "en") if noun else ()
    is_plural = occurrence.ending in plural_endings
    return inflection.plural(fixed, request.target) if fixed and is_plural else fixed


def _literal(start: int, end: int, literal: str) -> Span:
    return Span(start, end, literal, None, lambda translation: literal in translation)


def _term(occurrence: Occurrence, fixed: str, writable: bool, lang: str) -> Span:
    exact = occurrence.term.keep
    found = re.compile(re.escape(fixed)) if exact else inflection.pattern(fixed, lang)
    kept = lambda translation: bool(found.search(translation))  # noqa: E731
    return Span(occurrence.start, occurrence.end, fixed, fixed if writable else None, kept, not exact)


def _quantity(number: re.Match[str], written: str, request: Request) -> Span:
    unit = unit_at(request.text, number.end(), request.source)
    wanted = digits(written)
    words = NUMBER_WORDS.get(request.target, [])
    spelt = words[int(wanted)] if wanted in map(str, range(len(words))) else None

    def kept(translation: str) -> bool:
        found = [
            match for match in NUMBER.finditer(translation) if wanted in (digits(match[0]), *match[0].split())
        ]
        found += (
            re.finditer(
                rf"\b{spelt.removesuffix('s') if wanted == '1' else spelt}\w*", translation, re.IGNORECASE
            )
            if spelt
            else ()
        )
        units = (unit_at(translation, match.end(), request.target) for match in found)
        return any(not unit or (after and after[0] == unit[0]) for after in units)

    if unit:
        return Span(number.start(), unit[1], f"{written} {unit[0]}", "", kept)
    return Span(number.start(), number.end(), written, "", kept)
