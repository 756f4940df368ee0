"""Following the spoken language: when the odds of many short stretches add up to a change, and where it was.

One stretch is often wrong, and a borrowed term fills one or two. So each language collects evidence against
the present one, and loses it again when the speech goes on as before.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from engine.speech.identifier import Odds, Stretch
from engine.speech.policy import SHORTEST_SPEECH_S
from engine.speech.window import Window

STRETCH_S, LOOK_EVERY_S, COARSE_S = 2.0, 0.6, 2.5
ENGLISH_BIAS = 1.5
"""Whisper says English when it is unsure."""
GUESSES_UP_TO_S, KNOWS_FROM_S = 1.2, 3.0
"""Of voice in all that the encoder has heard around a stretch."""
THIRD_LANGUAGE, UNEXPECTED = 2.5, 1.5
"""How far a third language may be ahead of an expected one, and how far an unexpected one must lead."""
DRIFT, MOST_A_SECOND = 0.5, 4.0
CHANGES_FROM, UNEXPECTED_FROM = 6.0, 12.0
AT_AN_END = 0.7
"""The share of that which will do where the speech stops."""
DOUBTS_FROM = -1.5
LONGEST_DOUBT_S, LONGEST_CHANGE_S = 5.0, 8.0
"""How long words wait in doubt, and once half of the evidence for a change is there."""
CHANGE_BEFORE_S = 2.6, 0.4
"""A change lies between so long before the end of the first stretch that showed it."""
SHORTEST_SEARCH_S = 0.4
OPENING_S = 5.0
"""A window that is no longer is identified as a whole, since it follows a silence."""
PLAIN_LEAD = 4.5
"""There, so large a lead is proof enough. It is counted with `ENGLISH_BIAS`."""


@dataclass
class _Evidence:
    since: int
    """The offset of the frame that ended its first stretch."""
    amount: float = 0.0


class Follower:
    """`lang` is the language being spoken, as far as is known. It need not be among those `expected`."""

    def __init__(self, lang: str, expected: Collection[str] = ()) -> None:
        self.lang, self.expected = lang, {lang, *expected}
        self._evidence: dict[str, _Evidence] = {}
        self._last_expected, self._looked_at = lang, -1
        self._news: str | None = None
        self._doubted_since: int | None = None

    @property
    def is_expected(self) -> bool:
        return self.lang in self.expected

    def wanted(self, window: Window, closing: bool) -> Stretch | None:
        """The start and length of the stretch to identify now, if there is enough new voice."""
        if self._new_voice_s(window) < (LOOK_EVERY_S / 2 if closing else LOOK_EVERY_S):
            return None
        return (0.0, window.seconds) if window.seconds <= OPENING_S else last_stretch(window)

    def look(self, window: Window, odds: Odds, encoded_voice_s: float) -> None:
        """`odds` are of the window's last stretch."""
        trust = (encoded_voice_s - GUESSES_UP_TO_S) / (KNOWS_FROM_S - GUESSES_UP_TO_S)
        weight = min(self._new_voice_s(window), STRETCH_S) * min(max(trust, 0.0), 1.0)
        self._looked_at, leads = window.frames[-1].offset, self.leads(odds)
        for lang, lead in leads.items():
            evidence = self._evidence.setdefault(lang, _Evidence(self._looked_at))
            evidence.amount += weight * min(max(lead - DRIFT, -MOST_A_SECOND), MOST_A_SECOND)
            if evidence.amount <= 0 and lead <= DRIFT:
                del self._evidence[lang]
        if not self._evidence and all(leads.get(lang, -math.inf) <= DOUBTS_FROM for lang in self.expected):
            self._doubted_since = None
        elif self._doubted_since is None:
            self._doubted_since = self._looked_at

    def look_at_opening(self, window: Window, odds: Odds, closing: bool) -> None:
        """After `look`. A short phrase between two silences is over before evidence can add up."""
        voice_s = window.voiced_s(0)
        if window.seconds > OPENING_S or voice_s < (GUESSES_UP_TO_S if closing else STRETCH_S):
            return
        best = max(odds, key=odds.__getitem__)
        if best == self.lang or best not in self.expected or (best == "en" and voice_s < STRETCH_S):
            return
        if odds[best] - odds.get(self.lang, 0.0) + self._bias(best) >= PLAIN_LEAD:
            self._evidence[best], self._doubted_since = _Evidence(window.frames[0].offset, CHANGES_FROM), None

    def leads(self, odds: Odds) -> dict[str, float]:
        """How far each other language is ahead of the present one."""
        present = odds.get(self.lang, 0.0)
        best_known = max(present, *(odds.get(lang, present) for lang in self.expected))
        first, second = [*sorted(odds.values(), reverse=True), present][:2]
        leads = {}
        for lang in odds.keys() - {self.lang}:
            if lang in self.expected:
                ahead_of_all = odds[lang] - (second if odds[lang] == first else first)
                leads[lang] = min(odds[lang] - present + self._bias(lang), ahead_of_all + THIRD_LANGUAGE)
            else:
                leads[lang] = odds[lang] - best_known - UNEXPECTED
        if not self.is_expected:  # it costs text, so it stays only while it is likely
            leads[self._last_expected] = max(leads[self._last_expected], min(-present, THIRD_LANGUAGE))
        return leads

    def doubted_from(self, window: Window) -> float | None:
        """Words after this time of the window may turn out to be in another language."""
        if self._doubted_since is None:
            return None
        since_s = window.time_of(self._doubted_since)
        longest_s = LONGEST_CHANGE_S if self._is_half_proven() else LONGEST_DOUBT_S
        return max(since_s - CHANGE_BEFORE_S[0], 0.0) if window.seconds - since_s < longest_s else None

    def is_changing(self, window: Window) -> bool:
        """Probably, which explains why Whisper finds no words."""
        return self._is_half_proven() and self.doubted_from(window) is not None

    def change(self, window: Window, closing: bool, not_before_s: float = 0.0) -> float | None:
        """If the evidence will do, take the new language, and give the time of the window when it began."""
        share = AT_AN_END if closing else 1.0
        for lang, evidence in sorted(self._evidence.items(), key=lambda item: -item[1].amount):
            if evidence.amount >= share * (CHANGES_FROM if lang in self.expected else UNEXPECTED_FROM):
                shown_s = window.time_of(evidence.since)
                doubted_s = max(window.time_of(self._doubted_since or 0), shown_s - STRETCH_S / 2)
                self.switch(lang)
                self._news = lang
                first_s, last_s = doubted_s - CHANGE_BEFORE_S[0], shown_s - CHANGE_BEFORE_S[1]
                return _pause_between(window, max(first_s, not_before_s), last_s)
        return None

    def take_news(self) -> str | None:
        """The language that `change` has last found, once."""
        news, self._news = self._news, None
        return news

    def switch(self, lang: str) -> None:
        self.lang, self._evidence, self._doubted_since = lang, {}, None
        if self.is_expected:
            self._last_expected = lang

    def _bias(self, lang: str) -> float:
        """What is added to the lead of `lang` over the present language."""
        return ENGLISH_BIAS * ((self.lang == "en") - (lang == "en"))

    def _is_half_proven(self) -> bool:
        return any(evidence.amount >= CHANGES_FROM / 2 for evidence in self._evidence.values())

    def _new_voice_s(self, window: Window) -> float:
        return window.voiced_s(window.time_of(self._looked_at + 1))


def by_language(
    window: Window, follower: Follower, identify: Callable[[Sequence[Stretch]], list[Odds]]
) -> list[tuple[str, Window]]:
    """A recording's window, cut where the language changes. Most need only a first, coarse look."""
    count = max(1, round(window.seconds / COARSE_S))
    length_s = window.seconds / count
    coarse = identify([(index * length_s, length_s) for index in range(count)])
    if all(lead <= 0 for odds in coarse for lead in follower.leads(odds).values()):
        follower.switch(follower.lang)
        return [(follower.lang, window)]
    count = 1 + max(0, int((window.seconds - STRETCH_S) / LOOK_EVERY_S))
    heads = [window.part(0, window.seconds - back * LOOK_EVERY_S) for back in reversed(range(count))]
    parts, since_s = [], 0.0
    for head, odds in zip(heads, identify([last_stretch(head) for head in heads]), strict=True):
        lang = follower.lang
        follower.look(head, odds, window.voiced_s(0))
        if (cut_s := follower.change(head, head is heads[-1], since_s)) is not None:
            parts.append((lang, window.part(since_s, cut_s)))
            since_s = cut_s
    parts.append((follower.lang, window.part(since_s, window.seconds)))
    return [(lang, part) for lang, part in parts if part.voiced_s(0) >= SHORTEST_SPEECH_S]


def last_stretch(window: Window) -> Stretch:
    return max(window.seconds - STRETCH_S, 0.0), min(window.seconds, STRETCH_S)


def _pause_between(window: Window, first_s: float, last_s: float) -> float:
    """People breathe before they change language."""
    if first_s == 0 or last_s - first_s < SHORTEST_SEARCH_S:
        return first_s
    return window.deepest_pause(first_s, last_s)
