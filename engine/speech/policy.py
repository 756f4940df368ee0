"""Which of a pass's pieces to believe, to commit and to show. Plain functions, with no model."""

from collections.abc import Sequence

from engine.speech.pieces import Piece
import os

K = lambda n, d: float(os.environ.get(n, d))

SURE = K("SURE", 0.8)
COMMIT_SURE_AFTER_S = K("C1", 1.0)
COMMIT_ANY_AFTER_S = K("C2", 2.0)
SHOW_LAST_ABOVE = K("S1", 0.8)
SHOW_NEW_ABOVE = K("S2", 0.4)
WORD_OVER_AFTER_S = K("Q", 0.1)

SHORTEST_SPEECH_S = 0.15
MISSED_SPEECH_S = 2.0
"""So much voice after the last word means that Whisper passed over something."""

LOOP_REPEATS, LOOP_WORDS, LONGEST_LOOP = 3, 8, 12


def count_words(pieces: Sequence[Piece]) -> int:
    return sum(piece.is_word for piece in pieces)


def explained_until(pieces: Sequence[Piece]) -> float:
    return next((piece.end for piece in reversed(pieces) if piece.is_word), 0.0)


def loop_start(pieces: Sequence[Piece]) -> int | None:
    """Where a phrase begins to repeat more often than a speaker would repeat it."""
    places = [index for index, piece in enumerate(pieces) if piece.is_word]
    words = [pieces[index].spelling for index in places]
    for period in range(1, LONGEST_LOOP + 1):
        run = 0
        for index in range(period, len(words)):
            run = run + 1 if words[index] == words[index - period] else 0
            if run >= max(LOOP_WORDS, (LOOP_REPEATS - 1) * period):
                return places[index - run + 1]
    return None


def committable(pieces: Sequence[Piece], heard_s: float) -> int:
    """How many pieces have enough audio after them that more would hardly change them."""
    count = 0
    # The last piece may still grow, and punctuation depends on the word that follows it.
    for piece in pieces[:-1]:
        wait_s = COMMIT_SURE_AFTER_S if piece.probability >= SURE else COMMIT_ANY_AFTER_S
        if heard_s - piece.end < wait_s:
            break
        count += 1
    return count


def showable(pieces: Sequence[Piece], quiet_s: float) -> list[Piece]:
    """The pieces without the tail that the next pass is likely to change."""
    words = [index for index, piece in enumerate(pieces) if piece.is_word]
    # The audio may end in the middle of the last word.
    threshold = SHOW_LAST_ABOVE if quiet_s < WORD_OVER_AFTER_S else SHOW_NEW_ABOVE
    end = 0
    for index in reversed(words):
        if pieces[index].probability >= threshold and pieces[index].text.isprintable():
            end = index + 1
            break
        threshold = SHOW_NEW_ABOVE
    return list(pieces[:end])


def steadied(shown: Sequence[Piece], proposed: Sequence[Piece]) -> list[Piece]:
    """Words stay on screen until others take their place."""
    return list(proposed if count_words(proposed) >= count_words(shown) else shown)


def after_words(pieces: Sequence[Piece], count: int) -> list[Piece]:
    """What follows the first `count` words and their punctuation."""
    words = [index for index, piece in enumerate(pieces) if piece.is_word]
    return list(pieces[words[count] :]) if count < len(words) else []


def cut_point(committed: Sequence[Piece], aim_s: float, spaced: bool) -> int | None:
    """The committed word to start the window with: near `aim_s`, by preference after punctuation."""
    starts = [
        index
        for index, piece in enumerate(committed)
        if index and piece.is_word and (piece.text[0].isspace() or not spaced) and piece.start < aim_s + 1
    ]
    return min(starts, key=lambda i: abs(committed[i].start - aim_s) + committed[i - 1].is_word, default=None)
