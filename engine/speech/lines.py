"""Cutting recognised speech into lines of about a sentence, and writing their captions."""

import re
from collections.abc import Sequence

from engine.caption import Caption, Mark, Word
from engine.languages import UNSPACED
from engine.speech.pieces import Piece
from engine.speech.script import in_script

BREAK_AT_COMMA_FROM = 130
BREAK_ANYWHERE_FROM = 260
WIDE_CHARACTER = 3  # a Chinese character says about as much as three letters

_SENTENCE_END = re.compile(r"[.?!…。？！؟।][\"'”“»)」』]*$")
_CLAUSE_END = re.compile(r"[,;:，；、،]$")
_ABBREVIATION = re.compile(
    r"\b(Dr|Prof|Mr|Mrs|Ms|St|Nr|Fig|Abb|vs|bzw|ca|vgl|ggf|e\.g|i\.e|z\. ?B|d\. ?h|z)\.$"
)
_ORDINAL = re.compile(r"(?<![\d.,])\d{1,2}\.$")  # "am 3. Mai"


def breaks_before(line: str, piece: Piece, lang: str) -> bool:
    """Whether `piece` starts a new line after the text `line`."""
    unspaced = lang in UNSPACED
    if not (piece.text[:1].isspace() or (unspaced and piece.is_word and not piece.text[0].isdigit())):
        return False
    if _SENTENCE_END.search(line) and not piece.text.lstrip()[:1].islower():
        return not _ABBREVIATION.search(line) and not (lang == "de" and _ORDINAL.search(line))
    length = len(line) * (WIDE_CHARACTER if unspaced else 1)
    return length >= (BREAK_AT_COMMA_FROM if _CLAUSE_END.search(line) else BREAK_ANYWHERE_FROM)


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

    def next_break(self, pieces: Sequence[Piece]) -> int | None:
        """The index of the first of these pieces that would start a new line."""
        line = text_of(self._stable)
        for index, piece in enumerate(pieces):
            if breaks_before(line, piece, self.lang):
                return index
            line += piece.text
        return None

    def update(self, committed: Sequence[Piece], tentative: Sequence[Piece] = ()) -> list[Caption]:
        committed, tentative = ([in_script(p, self.lang) for p in part] for part in (committed, tentative))
        captions = []
        for piece in committed:
            if self.next_break([piece]) == 0:
                captions += self.close()
            if self._belongs(piece):
                # Alignments of different passes can overlap a little.
                start = max(piece.start, self._spoken_until)
                self._spoken_until = max(piece.end, start)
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

    def mark(self, mark: Mark, start: float, end: float) -> list[Caption]:
        """A line with no text that tells the reader why something is missing here."""
        captions = self.close()
        start = max(start, self._spoken_until)
        self._spoken_until = max(start, end)
        if self._last_mark == (mark, self._id) and mark == "unclear":  # one note for a stretch of murmur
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
