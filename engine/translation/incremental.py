"""The policy that translates a line while it is spoken. Plain values in and out: no model, no clock.

The line is translated anew as it grows. Each translation is made to start with the words on show,
less the last few, unless speech recognition has taken back what they stood for. Words that have
stayed put and translate stable speech become stable.
"""

import re
from dataclasses import dataclass

from engine.caption import Caption
from engine.translation.sentences import first_cut, joined, units
from engine.translation.translator import Hypothesis, Request


@dataclass(frozen=True)
class Policy:
    loose: int = 2
    """So many of the last words on show may be changed by the next pass."""
    loyalty: float = 0.15
    """What a hypothesis gains, in mean log probability, for each word on show that it keeps."""
    doubt: float = 0.15
    """Last words wait for another pass unless all hypotheses this close to the best have them."""
    most_held: int = 1
    """But no more than this many wait."""
    margin: int = 3
    """Words stay tentative this far before the end of what translates stable speech."""
    leading_on: frozenset[str] = frozenset()
    """Spoken words that cannot be translated before the next one has come."""


_GERMAN_LEADING_ON = """
    der die das den dem des ein eine einen einem einer eines von vom zu zum zur in im an am auf aus bei beim
    mit nach für über unter durch um als und oder aber dass ob wenn weil sich ihr ihre ihren ihrem ihrer
    seine seinen seinem seiner diese dieser diesen diesem dieses sehr
"""
# German keeps its verb and its negation for the end, and its articles double as pronouns.
POLICIES = {
    "de": Policy(
        loose=1, loyalty=0.05, doubt=0.05, most_held=2, leading_on=frozenset(_GERMAN_LEADING_ON.split())
    )
}

# One word says too little to translate.
FEWEST_WORDS = 2
_NO_LETTER = re.compile(r"\W")
# A model ends every translation as a sentence, finished or not.
_TRAILING = " .…!?。！？"


class LiveLine:
    """One line of speech on its way into one language."""

    def __init__(self, source: Caption, target: str, policy: Policy | None = None) -> None:
        self.source, self.target = source, target
        self._policy = policy or POLICIES.get(source.lang, Policy())
        self.closed = False
        self.sent: Caption | None = None
        self.forced = False
        """A sentence of it had to begin with words that were on show."""
        self.is_asked_whole = False
        """The last request that went to a server was for a whole sentence."""
        # The line is translated piece by piece, each a sentence.
        self._offset = 0
        self._done = ""
        self._stable = ""
        self._shown: list[str] = []
        self._guess: list[str] = []
        self._asked = ""

    def request(self, continues: bool = True) -> Request | None:
        """What to translate next; None if nothing worth a pass has changed."""
        piece, complete = self._piece(self.source)
        if not complete:
            few = len(units(piece, self.source.lang)) < FEWEST_WORDS
            if few or (_bare(piece), _pauses(piece)) == (_bare(self._asked), _pauses(self._asked)):
                return None
        prefix = self._kept(piece) if continues else ""
        return Request(
            self.source.lang, self.target, piece, prefix, min(len(prefix), len(self._stable)), complete
        )

    def accept(self, source: Caption, hypotheses: list[Hypothesis], continues: bool = True) -> Caption | None:
        """Take the answer to the request that was made for `source`. None if the reader sees no change."""
        piece, complete = self._piece(source)
        best = max(hypotheses, key=self._merit)
        if self._stable and not best.text.startswith(self._stable):
            # A translator that cannot continue took over in mid-line.
            rest = units(best.text, self.target)[len(units(self._stable, self.target)) :]
            best = Hypothesis(self._stable + "".join(rest))
        if complete:
            self._finish_piece(source, piece, best.text)
        else:
            self._revise(source, piece, best, hypotheses, continues)
        return self._caption(source)

    def abandon(self) -> Caption | None:
        """Close the line when there is nothing to translate it with."""
        self.closed = True
        if self.sent is None:
            return None
        self._done, self._stable, self._shown = joined(self.sent.text, "…", self.target), "", []
        return self._caption(self.source)

    def _piece(self, source: Caption) -> tuple[str, bool]:
        rest = source.text[self._offset :]
        cut = first_cut(rest)
        if cut and (source.final or self._offset + len(rest[:cut].rstrip()) <= source.stable):
            return rest[:cut], True
        if source.final:
            return rest, True
        if _pauses(rest):
            return rest, False
        words = units(rest.rstrip(_TRAILING), source.lang)
        while words and _bare(words[-1]) in self._policy.leading_on:
            words.pop()
        return "".join(words), False

    def _kept(self, piece: str) -> str:
        """The shown words that the next translation must start with: those whose source still stands."""
        before = units(self._asked, self.source.lang)
        revised = len(before) - _agreement(before, units(piece, self.source.lang))
        count = len(self._shown) - self._policy.loose
        if revised:
            count = min(count, len(self._guess) - revised - 1)
        return max(self._stable, "".join(self._shown[: max(0, count)]), key=len)

    def _merit(self, hypothesis: Hypothesis) -> float:
        kept = _agreement(units(hypothesis.text, self.target), self._shown)
        return hypothesis.score + self._policy.loyalty * kept

    def _finish_piece(self, source: Caption, piece: str, translation: str) -> None:
        self._offset += len(piece)
        self.closed = source.final and self._offset >= len(source.text)
        if piece.rstrip().endswith(",") and translation.endswith(".") and translation != self._stable:
            translation = translation[:-1] + ","
        self._done = joined(self._done, translation, self.target)
        self._stable, self._shown, self._guess, self._asked = "", [], [], ""

    def _revise(
        self, source: Caption, piece: str, best: Hypothesis, hypotheses: list[Hypothesis], continues: bool
    ) -> None:
        policy = self._policy
        words = units(self._stable + best.text[len(self._stable) :].rstrip(_TRAILING), self.target)
        rivals = [units(h.text, self.target) for h in hypotheses if h.score > best.score - policy.doubt]
        certain = min((_agreement(words, rival) for rival in rivals), default=len(words))
        repeated = _agreement(words, self._guess)
        promised = len(units(self._stable, self.target))
        held = 0 if _pauses(piece) else policy.most_held
        self._shown = words[: max(certain, repeated, promised, len(words) - held)]
        if continues:
            settled = min(1.0, max(0, source.stable - self._offset) / len(piece))
            stable = min(repeated, int(len(words) * settled) - policy.margin)
            if stable > promised:
                self._stable = "".join(words[:stable])
        self._guess, self._asked = words, piece

    def _caption(self, source: Caption) -> Caption | None:
        text = joined(self._done, "".join(self._shown), self.target)
        stable = len(joined(self._done, self._stable, self.target))
        before = (self.sent.text, self.sent.stable) if self.sent else ("", 0)
        if not self.closed and (text, stable) == before:
            return None
        self.sent = Caption(
            lang=self.target,
            id=source.id,
            text=text,
            stable=stable,
            final=self.closed,
            start=source.start,
            end=source.end,
            source=source.lang,
            mark=source.mark,
        )
        return self.sent


def _pauses(text: str) -> bool:
    """Whether it ends as a sentence or a clause does, so that no more words need be waited for."""
    return bool(re.search(r"(?<!\.)[.!?,。！？，]$", text))


def _bare(text: str) -> str:
    return _NO_LETTER.sub("", text).lower()


def _agreement(first: list[str], second: list[str]) -> int:
    """How many words two texts start with alike, whatever their case and punctuation."""
    differing = (
        place
        for place, (a, b) in enumerate(zip(first, second, strict=False))
        if a != b and _bare(a) != _bare(b)
    )
    return next(differing, min(len(first), len(second)))
