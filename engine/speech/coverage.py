"""Holding words against the voice in their window: voice without words, and words without voice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.speech.pieces import Piece
from engine.speech.policy import QUICKEST_LETTER_S
from engine.speech.window import Window

MISSED_SPEECH_S = 2.0
"""So much voice without words means that Whisper passed over something. Less may be an "um"."""
MISSED_AT_EDGE_S = 1.0
"""The same where an utterance begins or ends. Less may be a breath or an echo."""
MISSED_PHRASE_S = 0.5
"""The same for a whole utterance, and where the audio or the text breaks off in mid-speech."""
ONSET_S = 0.1
WORD_S, LETTER_S, DIGIT_S = 0.5, 0.08, 0.5
USUAL_LETTER_S = 0.06
SAME_START_WORDS = 3
LEAST_VOICE_S = 0.06
"""For each word that was really said."""


@dataclass(frozen=True)
class Hole:
    """Voice that no word accounts for, in seconds of the window."""

    start: float
    end: float
    index: int
    """Of the piece that follows it."""


def holes(window: Window, pieces: Sequence[Piece]) -> Iterator[Hole]:
    """By the words' ends, since alignment gives what was passed over to the word after it."""
    utterances = window.utterances()
    for hole in _between_words(window, pieces):
        breaks_off = 0 < hole.index == len(pieces) and pieces[-1].is_word
        if window.voiced_s(hole.start, hole.end) > (
            MISSED_PHRASE_S if breaks_off else MISSED_SPEECH_S
        ) or any(_misses_edge(window, hole, *utterance) for utterance in utterances):
            yield hole


def with_voice(window: Window, pieces: list[Piece], before: Sequence[Piece] = ()) -> list[Piece]:
    """Without the words at the end for which no voice is left. `before` holds the window's earlier pieces.

    After a short sentence Whisper likes to say it again, and alignment gives that the end of its last word.
    """
    words = [piece for piece in [*before, *pieces] if piece.is_word]
    spellings = [word.spelling for word in words]
    place = sum(piece.is_word for piece in before)
    for index, piece in enumerate(pieces):
        if piece.is_word:
            rest = spellings[place:]
            again = place > 0 and rest[:SAME_START_WORDS] == spellings[: min(len(rest), SAME_START_WORDS)]
            needed_s = QUICKEST_LETTER_S * sum(map(len, rest)) if again else 0.0
            if window.voiced_s(piece.start) < max(needed_s, LEAST_VOICE_S):
                return pieces[:index]
            place += 1
    return pieces


def is_voiced(window: Window, sentence: Sequence[Piece]) -> bool:
    words = [piece for piece in sentence if piece.is_word]
    return not words or window.voiced_s(words[0].start, words[-1].end) >= LEAST_VOICE_S * len(words)


def _misses_edge(window: Window, hole: Hole, start: float, end: float) -> bool:
    """Whisper leaves out short phrases at the start and end of an utterance, and short utterances."""
    missed_s = window.voiced_s(max(start, hole.start), min(end, hole.end))
    if missed_s <= MISSED_PHRASE_S:
        return False
    first, last = not window.voiced_s(start, hole.start), not window.voiced_s(hole.end, end)
    cut = (first and window.voiced_s(start, start + ONSET_S)) or (
        last and window.voiced_s(end - ONSET_S, end)
    )
    return bool(cut) or (first and last) or ((first or last) and missed_s > MISSED_AT_EDGE_S)


def _between_words(window: Window, pieces: Sequence[Piece]) -> Iterator[Hole]:
    explained_s = 0.0
    for index, piece in enumerate(pieces):
        if piece.is_word:
            longest_s = max(WORD_S, sum(DIGIT_S if c.isdigit() else LETTER_S for c in piece.spelling))
            if piece.end - longest_s > explained_s:
                yield Hole(explained_s, piece.end - longest_s, index)
            explained_s = max(explained_s, piece.end)
    if len(pieces) > 1 and pieces[-2].is_word and not pieces[-1].is_word:
        # Alignment can give half of the last word to the full stop.
        usual_end_s = pieces[-2].start + USUAL_LETTER_S * len(pieces[-2].spelling)
        explained_s = max(explained_s, min(usual_end_s, window.seconds))
    yield Hole(explained_s, window.seconds, len(pieces))
