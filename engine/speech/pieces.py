"""Pieces: the words and punctuation marks that are shown and committed whole."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.languages import UNSPACED


@dataclass(frozen=True, slots=True)
class Piece:
    tokens: tuple[int, ...]
    text: str
    """With its leading space, if it has one."""
    probability: float
    start: float = math.inf
    end: float = math.inf
    """Seconds; infinite until the piece has been aligned with the audio."""
    holds: bool = False
    """Decoding again would most likely repeat it, so the next quick pass takes it as given."""

    @property
    def is_word(self) -> bool:
        return any(character.isalnum() for character in self.text)

    @property
    def spelling(self) -> str:
        return self.text.strip().casefold()


def tokens_of(pieces: Sequence[Piece]) -> list[int]:
    return [token for piece in pieces for token in piece.tokens]


def group_tokens(tokens: Sequence[int], lang: str, decode: Callable[[list[int]], str]) -> list[Piece]:
    """A token may hold part of a character. Bytes that never complete one are left out."""
    pieces: list[Piece] = []
    start = 0
    for end in range(1, len(tokens) + 1):
        text = decode(list(tokens[start:end]))
        if text.endswith("\ufffd"):
            continue
        piece = Piece(tuple(tokens[start:end]), text.replace("\ufffd", ""), 1.0)
        start = end
        if pieces and _continues(pieces[-1], piece, lang):
            head = pieces.pop()
            piece = Piece(head.tokens + piece.tokens, head.text + piece.text, 1.0)
        pieces.append(piece)
    return pieces


def _continues(head: Piece, piece: Piece, lang: str) -> bool:
    if not head.text.strip():
        return True
    if piece.text[:1].isspace():
        return False
    if lang in UNSPACED and not (head.text + piece.text).isascii():
        return False
    return piece.is_word
