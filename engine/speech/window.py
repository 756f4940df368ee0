"""The audio that Whisper hears in one pass: recent speech, with long silences squeezed out."""

from dataclasses import replace

import numpy as np

from engine.caption import SAMPLE_RATE
from engine.speech.pieces import Piece
from engine.speech.voice import FRAME, Frame, Samples

FRAME_S = FRAME / SAMPLE_RATE


class Window:
    def __init__(self, frames: list[Frame] | None = None) -> None:
        self.frames = frames or []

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

    def voiced_s(self, since: float) -> float:
        return sum(frame.voiced for frame in self.frames[int(since / FRAME_S) :]) * FRAME_S

    def drop_before(self, seconds: float) -> float:
        """Returns how many seconds went."""
        count = int(seconds / FRAME_S)
        del self.frames[:count]
        return count * FRAME_S

    def lecture_time(self, seconds: float) -> float:
        seconds = min(seconds, self.seconds)
        index = min(int(seconds / FRAME_S), len(self.frames) - 1)
        return self.frames[index].offset / SAMPLE_RATE + seconds - index * FRAME_S

    def in_lecture_time(self, piece: Piece) -> Piece:
        """Whisper counts a pause as part of the word after it; here a word starts with its voice."""
        first, last = (int(min(time, self.seconds) / FRAME_S) for time in (piece.start, piece.end))
        onsets = (
            i for i in range(last - 1, first, -1) if self.frames[i].voiced and not self.frames[i - 1].voiced
        )
        start = next(onsets, None)
        return replace(
            piece,
            start=self.lecture_time(piece.start if start is None else start * FRAME_S),
            end=self.lecture_time(piece.end),
        )
