"""Which of a pass's pieces to believe and to commit. Plain functions, with no model."""

import math
from collections.abc import Sequence
from dataclasses import replace

from engine.speech.pieces import Piece

SURE = 0.8
COMMIT_SURE_AFTER_S = 1.0
COMMIT_ANY_AFTER_S = 2.0
SEARCH_AFTER_S = 1.4
SHORTEST_WORD_S, PILE_WORDS = 0.07, 3
CREDIBLE, CREDIBLE_ALONE = 0.27, 0.35  # mean probability of a token
SURE_BREAK = 0.85
STANDS_ABOVE, CLEAR_ABOVE, EDGE_S = 0.75, 0.9, 0.3

SHORTEST_SPEECH_S = 0.15
QUICKEST_LETTER_S = 0.04
CUT_WITHIN_S, DOUBTFUL_WORD_S = 0.1, 0.25

LOOP_REPEATS, LOOP_WORDS, LONGEST_LOOP = 3, 8, 12


def explained_until(pieces: Sequence[Piece]) -> float:
    return next((piece.end for piece in reversed(pieces) if piece.is_word), 0.0)


def without_pile(pieces: list[Piece], heard_s: float) -> list[Piece]:
    """Words that Whisper made up after the last real one have no audio, so alignment piles them up."""
    words = [(index, piece) for index, piece in enumerate(pieces) if piece.is_word]
    for place, (index, word) in enumerate(words):
        following = len(words) - place - 1
        crowded = following >= PILE_WORDS and words[-1][1].start - word.start < following * SHORTEST_WORD_S
        if word.start > heard_s - SHORTEST_WORD_S or (crowded and word.end - word.start < SHORTEST_WORD_S):
            return pieces[:index]
    return pieces


def judged(pieces: Sequence[Piece], before: Sequence[Piece], heard_s: float) -> list[Piece]:
    """With `holds` set. `before` is the last pass's draft."""
    result = []
    for index, piece in enumerate(pieces):
        # A token with more than half the probability is the one that a greedy search picks. A rare
        # name never gets there; once found twice, it stands until new audio speaks against it.
        likely = piece.probability > 0.5 or any(
            then.spelling == piece.spelling and piece.probability > STANDS_ABOVE * then.probability
            for then in before[index : index + 1]
        )
        whole = piece.end < heard_s - EDGE_S or (piece.is_word and piece.probability > CLEAR_ABOVE)
        result.append(replace(piece, holds=likely and whole))
    return result


def without_cut_word(pieces: list[Piece], heard_s: float) -> list[Piece]:
    """Where the audio stops in mid-word, Whisper guesses at the rest from too little of it."""
    for index, piece in enumerate(pieces):
        least_s = QUICKEST_LETTER_S * len(piece.spelling)
        if piece.probability < SURE:
            least_s = max(least_s, DOUBTFUL_WORD_S)
        if piece.is_word and piece.end > heard_s - CUT_WITHIN_S and heard_s - piece.start < least_s:
            return pieces[:index]
    return pieces


def credible(pieces: Sequence[Piece], before: Sequence[Piece] = ()) -> bool:
    """Whisper answers a murmur or music with fluent words, but gives them little probability.

    Two words from `before` count too, so that a rare name can end a sentence.
    """
    words = [piece for piece in before if piece.is_word][-2:] + [piece for piece in pieces if piece.is_word]
    surprise = -sum(math.log(max(word.probability, 1e-3)) for word in words)
    return surprise <= -math.log(CREDIBLE if before else CREDIBLE_ALONE) * sum(
        len(word.tokens) for word in words
    )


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


def committable(pieces: Sequence[Piece], heard_s: float, searched: bool = False) -> int:
    """How many pieces have enough audio after them that more would hardly change them."""
    count = 0
    # The last piece may still grow, and punctuation depends on the word that follows it.
    for piece in pieces[:-1]:
        wait_s = COMMIT_SURE_AFTER_S if searched or piece.probability >= SURE else COMMIT_ANY_AFTER_S
        if heard_s - piece.end < wait_s:
            break
        count += 1
    return count


def wants_search(draft: Sequence[Piece], heard_s: float) -> bool:
    """Whether a doubtful word is about to be committed. Greedy decoding goes wrong just there."""
    return any(p.is_word and p.probability < SURE and heard_s - p.end >= SEARCH_AFTER_S for p in draft[:-1])


def settles_break(pieces: Sequence[Piece], index: int) -> bool:
    """Whether to commit everything before `index` early, so that a new line can begin there."""
    mark, first = pieces[index - 1], pieces[index]
    return mark.probability > SURE_BREAK or first.probability > 0.5


def cut_point(committed: Sequence[Piece], aim_s: float, spaced: bool) -> int | None:
    """The committed word to start the window with: near `aim_s`, by preference after punctuation."""
    starts = [
        index
        for index, piece in enumerate(committed)
        if index and piece.is_word and (piece.text[0].isspace() or not spaced) and piece.start < aim_s + 1
    ]
    return min(starts, key=lambda i: abs(committed[i].start - aim_s) + committed[i - 1].is_word, default=None)
