"""Cutting recognised speech into lines of about a sentence, and writing their captions."""

import re
from collections.abc import Sequence

from engine.caption import Caption, Mark, Word
from engine.languages import UNSPACED, text_length
from engine.passages import CLAUSE_END, CUT_FROM, SENTENCE_END
from engine.speech.pieces import Piece
from engine.speech.script import in_script

BREAK_ANYWHERE_FROM = 260
RUN_ON_FROM = 130
"""Characters without any punctuation."""
UNPUNCTUATED_FROM = 180
"""Few real clauses are so long: Whisper has stopped writing punctuation."""
LONG_PAUSE_S = 0.6
"""It ends a line that has just begun to run on. The longer the line, the shorter the pause that will do."""
LATE_PUNCTUATION_S = 0.3

_PUNCTUATION = re.compile(r"[.,;:?!…](?!\w)|[。，、；？！،؟।]")
_ABBREVIATION = re.compile(
    r"\b(Dr|Prof|Mr|Mrs|Ms|St|Nr|Fig|Abb|vs|bzw|ca|vgl|ggf|e\.g|i\.e|z\. ?B|d\. ?h|z)\.$"
)
_ORDINAL = re.compile(r"(?<![\d.,])\d{1,2}\.$")  # "am 3. Mai"


def breaks_before(line: str, piece: Piece, lang: str, pause_s: float) -> bool:
    """Whether `piece` starts a new line after the text `line` and a pause."""
    unspaced = lang in UNSPACED
    if not (piece.text[:1].isspace() or (unspaced and piece.is_word and not piece.text[0].isdigit())):
        return False
    if SENTENCE_END.search(line) and not piece.text.lstrip()[:1].islower():
        return not _ABBREVIATION.search(line) and not (lang == "de" and _ORDINAL.search(line))
    length = text_length(line, lang)
    if CLAUSE_END.search(line):
        return length >= CUT_FROM
    left = (BREAK_ANYWHERE_FROM - length) / (BREAK_ANYWHERE_FROM - RUN_ON_FROM)
    return left <= 0 or (
        pause_s >= LONG_PAUSE_S * left and text_length(_PUNCTUATION.split(line)[-1], lang) >= RUN_ON_FROM
    )


def longest_run(text: str, lang: str) -> int:
    """The length of the longest stretch without punctuation."""
    return max(text_length(run, lang) for run in _PUNCTUATION.split(text))


def text_of(pieces: Sequence[Piece]) -> str:
    return "".join(piece.text for piece in pieces).lstrip()


class Lines:
    """One line is open at a time. Pieces come with their times in the lecture."""

    def __init__(self, lang: str, first_id: int, start: float) -> None:
        self.lang = lang
        self._id = first_id
        self._stable: list[Piece] = []
        self._shown: Caption | None = None
        self._spoken_until = start
        self._last_mark: tuple[Mark, int] | None = None

    @property
    def open_since(self) -> float | None:
        return self._stable[0].start if self._stable else None

    @property
    def spoken_until(self) -> float:
        return self._spoken_until

    def next_break(self, pieces: Sequence[Piece], before: Sequence[Piece] = ()) -> int | None:
        """The index of the first of these pieces that would start a new line, after those `before` them."""
        line = text_of([*self._stable, *before])
        spoken_until = max([self._spoken_until, *(piece.end for piece in before)])
        for index, piece in enumerate(pieces):
            pause_s = piece.start - spoken_until if piece.end > piece.start else 0.0
            if breaks_before(line, piece, self.lang, pause_s):
                return index
            line, spoken_until = line + piece.text, max(spoken_until, piece.end)
        return None

    def update(self, committed: Sequence[Piece], tentative: Sequence[Piece] = ()) -> list[Caption]:
        committed, tentative = ([in_script(p, self.lang) for p in part] for part in (committed, tentative))
        captions = []
        for piece in committed:
            if self.next_break([piece]) == 0:
                captions += self.close()
            if self._belongs(piece):
                # Alignments of different passes can overlap a little.
                start, end = max(piece.start, self._spoken_until), piece.end
                if self._stable and not piece.is_word and start - self._spoken_until > LATE_PUNCTUATION_S:
                    start = end = self._spoken_until  # it was aligned beyond a silence
                self._spoken_until = max(end, start)
                self._stable.append(
                    Piece(piece.tokens, piece.text, piece.probability, start, self._spoken_until)
                )
        if self.next_break(tentative[:1]) == 0:
            captions += self.close()
        if tentative and not self._belongs(tentative[0]):
            tentative = tentative[1:]
        caption = self._caption([*self._stable, *tentative], final=False)
        before = (self._shown.text, self._shown.stable) if self._shown else ("", 0)
        if (caption.text, caption.stable) != before:
            self._shown = caption
            captions.append(caption)
        return captions

    def close(self) -> list[Caption]:
        """End the open line at its stable text."""
        if not self._stable and not self._shown:
            return []
        caption = self._caption(self._stable, final=True)
        self._id, self._stable, self._shown = self._id + 1, [], None
        return [caption]

    def switch(self, lang: str) -> list[Caption]:
        """A line has one language."""
        if lang == self.lang:
            return []
        captions = self.close()
        self.lang, self._last_mark = lang, None
        return captions

    def mark(self, mark: Mark, start: float, end: float) -> list[Caption]:
        """A line with no text that tells the reader why something is missing here."""
        captions = self.close()
        start = max(start, self._spoken_until)
        self._spoken_until = max(start, end)
        if self._last_mark == (mark, self._id) and mark != "lost":  # one note for a whole stretch
            return captions
        self._last_mark = mark, self._id + 1
        captions.append(
            Caption(
                lang=self.lang,
                id=self._id,
                text="",
                stable=0,
                final=True,
                start=round(start, 2),
                end=round(self._spoken_until, 2),
                mark=mark,
            )
        )
        self._id += 1
        return captions

    def _belongs(self, piece: Piece) -> bool:
        """A late full stop of a line that is closed must not begin the next."""
        return bool(self._stable) or piece.is_word or piece.text[:1].isspace()

    def _caption(self, pieces: list[Piece], final: bool) -> Caption:
        start = pieces[0].start if pieces else self._spoken_until
        end = max(self._spoken_until, pieces[-1].end if pieces else start)
        return Caption(
            lang=self.lang,
            id=self._id,
            text=text_of(pieces),
            stable=len(text_of(self._stable)),
            final=final,
            start=round(start, 2),
            end=round(end, 2),
            stable_end=round(self._spoken_until, 2) if self._stable and not final else None,
            words=self._words() if final else (),
        )

    def _words(self) -> tuple[Word, ...]:
        """Punctuation joins the word before it, and has no say in its time or probability."""
        words: list[Word] = []
        for piece in self._stable:
            word = Word(piece.text, round(piece.start, 2), round(piece.end, 2), round(piece.probability, 2))
            if not words:
                word = Word(word.text.lstrip(), word.start, word.end, word.probability)
            elif not (piece.text[:1].isspace() or (self.lang in UNSPACED and piece.is_word)):
                head = words.pop()
                end, probability = (word.end, word.probability) if piece.is_word else (head.end, 1.0)
                word = Word(head.text + word.text, head.start, end, min(head.probability, probability))
            words.append(word)
        return tuple(words)
