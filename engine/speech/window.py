"""The audio that Whisper hears in one pass: recent speech, with long silences squeezed out."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from engine.caption import SAMPLE_RATE
from engine.speech.pieces import Piece
from engine.speech.spectrogram import Sound, Spectrogram
from engine.speech.voice import BREAK_FRAMES, FRAME, LEAD_FRAMES, TRAIL_FRAMES, Frame, Samples

FRAME_S = FRAME / SAMPLE_RATE
SQUEEZED_AT_A_BREAK = (BREAK_FRAMES - LEAD_FRAMES - TRAIL_FRAMES) * FRAME
SYLLABLE_FRAMES = 6
LONGEST_TAIL_S = 0.5


class Window:
    def __init__(self, frames: list[Frame] | None = None) -> None:
        self.frames = frames or []
        self.spectrogram = Spectrogram()

    @property
    def seconds(self) -> float:
        return len(self.frames) * FRAME_S

    @property
    def quiet_s(self) -> float:
        """How long nobody has spoken at the end."""
        quiet = (count for count, frame in enumerate(reversed(self.frames)) if frame.voiced)
        return next(quiet, len(self.frames)) * FRAME_S

    def audio(self) -> Samples:
        return np.concatenate([frame.samples for frame in self.frames])

    def sound(self) -> Sound:
        return self.audio(), self.spectrogram

    def voiced_s(self, since: float, until: float = math.inf) -> float:
        return sum(frame.voiced for frame in self.frames[self._index(since) : self._index(until)]) * FRAME_S

    def part(self, since: float, until: float) -> "Window":
        return Window(self.frames[self._index(since) : self._index(until)])

    def utterances(self) -> list[tuple[float, float]]:
        """Start and end of each stretch between silences that are long enough to close a live line."""
        cuts = [
            index * FRAME_S
            for index, (before, frame) in enumerate(pairwise(self.frames), 1)
            if frame.offset - before.offset > SQUEEZED_AT_A_BREAK
        ]
        return list(pairwise([0.0, *cuts, self.seconds]))

    def deepest_pause(self, since: float, until: float) -> float:
        """The middle of the longest stretch without voice; where there is none, the softest moment."""
        among = self.part(since, until).frames
        quiet = _smoothed([not frame.voiced for frame in among], 21)
        loudness = _smoothed([frame.samples.std() for frame in among], 7)
        edge = 4  # smoothing makes both ends look soft
        depth = (quiet - loudness / (loudness.max() + 1e-9))[edge:-edge]
        return (self._index(since) + edge + int(np.argmax(depth)) + 1e-3) * FRAME_S

    def drop_before(self, seconds: float) -> float:
        """Returns how many seconds went."""
        count = int(seconds / FRAME_S)
        self.spectrogram.drop(min(count, len(self.frames)) * FRAME)
        del self.frames[:count]
        return count * FRAME_S

    def time_of(self, offset: int) -> float:
        """The time in the window of an offset in the lecture."""
        return bisect_left(self.frames, offset, key=lambda frame: frame.offset) * FRAME_S

    def lecture_time(self, seconds: float) -> float:
        seconds = min(seconds, self.seconds)
        index = min(int(seconds / FRAME_S), len(self.frames) - 1)
        return self.frames[index].offset / SAMPLE_RATE + seconds - index * FRAME_S

    def lecture_span(self, since: float, until: float) -> tuple[float, float]:
        """From the first voice in this stretch to the last."""
        voiced = [frame for frame in self.part(since, until).frames if frame.voiced]
        if not voiced:
            return self.lecture_time(since), self.lecture_time(since)
        return voiced[0].offset / SAMPLE_RATE, voiced[-1].offset / SAMPLE_RATE + FRAME_S

    def in_lecture_time(self, piece: Piece) -> Piece:
        """Whisper gives a pause to the pieces around it, and cannot know how long it was.

        Here a word lasts as long as its voice, and punctuation as long as the voice before it goes on.
        """
        first, last = self._index(piece.start), self._index(piece.end)
        runs = [list(run) for voiced, run in groupby(range(first, last), self._is_voiced) if voiced]
        if not piece.is_word:
            runs = [run for run in runs if run[0] == first]
        if not runs:
            start = self.lecture_time(piece.start)
            return replace(
                piece, start=start, end=start + piece.is_word * min(last - first, SYLLABLE_FRAMES) * FRAME_S
            )
        enough = min(SYLLABLE_FRAMES, max(map(len, runs)))
        run = next(run for run in reversed(runs) if len(run) >= enough)
        start = piece.start if run[0] == first else run[0] * FRAME_S
        end = piece.end if run[-1] == last - 1 else (run[-1] + 1) * FRAME_S
        if not piece.is_word:  # beyond that, the voice is of words that were passed over
            end = min(end, start + LONGEST_TAIL_S)
        return replace(piece, start=self.lecture_time(start), end=self.lecture_time(end))

    def _is_voiced(self, index: int) -> bool:
        return self.frames[index].voiced

    def _index(self, seconds: float) -> int:
        return int(min(seconds, self.seconds) / FRAME_S + 1e-6)


def _smoothed(values: Sequence[float], width: int) -> Samples:
    return np.convolve(values, np.hanning(width))[width // 2 :][: len(values)].astype(np.float32)
