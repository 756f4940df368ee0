"""Which tentative words a reader sees. Plain functions, with no model.

A word that changes on screen costs a reader more than one that comes a pass later.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from engine.speech.pieces import Piece

SHOW_NEW_ABOVE, SHOW_LAST_ABOVE = 0.8, 0.9
WORD_OVER_AFTER_S = 0.1


def count_words(pieces: Sequence[Piece]) -> int:
    return sum(piece.is_word for piece in pieces)


def after_words(pieces: Sequence[Piece], count: int) -> list[Piece]:
    """What follows the first `count` words and their punctuation."""
    if not count:
        return list(pieces)
    return [piece for word in _words(pieces)[count:] for piece in word]


def tentative(
    pieces: Sequence[Piece], before: Sequence[Piece], shown: Sequence[Piece], quiet_s: float
) -> list[Piece]:
    """What to show of this pass's `pieces`, given the last pass's and those on screen."""
    words, old_words = _words(pieces), _words(shown)
    repeated = {i for kind, _, new in _changes(_words(before), words) if kind == "equal" for i in new}

    def believed(index: int, replaces: bool) -> bool:
        probability = _head(words[index]).probability
        # The audio may end in the middle of the last word.
        if index == len(words) - 1 and quiet_s < WORD_OVER_AFTER_S and probability < SHOW_LAST_ABOVE:
            return False
        return index in repeated or (not replaces and probability >= SHOW_NEW_ABOVE)

    result: list[list[Piece]] = []
    for kind, old, new in _changes(old_words, words):
        if kind == "equal":
            count = len(new)
        elif old.stop < len(old_words):  # a revision in the middle is made whole or not at all
            count = len(new) * all(believed(index, replaces=True) for index in new)
        else:
            count = next((n for n, index in enumerate(new) if not believed(index, n < len(old))), len(new))
        # Words stay on screen until others take their place.
        if count or (not new and old.stop < len(old_words)):
            result += words[new.start : new.start + count]
        else:
            result += old_words[old.start : old.stop]
    visible = [piece for word in result for piece in word]
    # Whisper ends whatever it hears with a full stop.
    while visible and not visible[-1].is_word:
        visible.pop()
    return visible


def _words(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Each word with the punctuation that follows it; the first also with any before it."""
    words: list[list[Piece]] = []
    for piece in pieces:
        if not words or (piece.is_word and count_words(words[-1])):
            words.append([])
        words[-1].append(piece)
    return [word for word in words if count_words(word)]


def _head(word: list[Piece]) -> Piece:
    return next(piece for piece in word if piece.is_word)


def _changes(old: list[list[Piece]], new: list[list[Piece]]) -> Iterator[tuple[str, range, range]]:
    before, after = ([_head(word).spelling for word in words] for words in (old, new))
    for kind, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        yield kind, range(i, j), range(k, m)
