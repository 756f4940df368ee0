"""Hearing a recording's windows, each with the text before it as its prompt.

That makes a window wait for the one before. So a recording is heard in several runs of windows side by
side, which share batches and cores, and a run's next window is encoded while the present one is decoded.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from engine.glossary import Glossary
from engine.speech import policy
from engine.speech.pieces import Piece, tokens_of
from engine.speech.script import OPENINGS
from engine.speech.terms import Terms
from engine.speech.voice import Frame
from engine.speech.whisper import Hearing, Request, Whisper
from engine.speech.window import FRAME_S, Window

Sentences = list[list[Piece]]
Heard = tuple[Window, Sentences]

BEAM = 2  # wider beams took longer and were no more accurate
WINDOWS_A_RUN = 6
RUNS_A_BATCH = 4
MOST_SPLITS = 2
WORD_S = 0.5
NEAR_S = 1.0
LONGEST_CONTEXT = 1000  # characters, which are more than a prompt holds


class Listener:
    def __init__(self, whisper: Whisper, lang: str, glossary: Glossary) -> None:
        self._whisper, self._lang, self._glossary = whisper, lang, glossary
        self._opening = whisper.tokenize(OPENINGS.get(lang, ""))

    def hear(self, windows: Iterator[Window], context: str = "") -> Iterator[Heard]:
        """In order, with the sentences that can be believed. `context` is the text before the first."""
        workers = self._whisper.workers
        history = self._whisper.tokenize(f" {context[-LONGEST_CONTEXT:]}") if context else []
        runs = iter(lambda: list(islice(windows, WINDOWS_A_RUN)), [])
        running: deque[Future[list[Heard]]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            while group := list(islice(runs, workers * RUNS_A_BATCH)):
                size = -(-len(group) // workers)  # a short recording is shared out evenly too
                for at in range(0, len(group), size):
                    running.append(pool.submit(self._hear_runs, group[at : at + size], history))
                    history = []
                while len(running) > workers:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()

    def _hear_runs(self, runs: list[list[Window]], first_history: list[int]) -> list[Heard]:
        """Only the last run may be shorter than the others."""
        histories = [first_history, *([] for _ in runs[1:])]
        heard: list[list[Heard]] = [[] for _ in runs]
        steps = [[run[step] for run in runs if step < len(run)] for step in range(len(runs[0]))]

        def encode(step: list[Window]) -> object:
            return self._whisper.encode([window.audio() for window in step])

        with ThreadPoolExecutor(1) as encoder:
            encoding = encoder.submit(encode, steps[0])
            for step, following in pairwise([*steps, []]):
                encoded = encoding.result()
                if following:
                    encoding = encoder.submit(encode, following)
                requests = [
                    Request(window.audio(), self._lang, self._opening + history, beam=BEAM)
                    for window, history in zip(step, histories, strict=False)
                ]
                for row, hearing in enumerate(self._whisper.hear(requests, encoded)):
                    parts = self._mended(step[row], self._believed(requests[row], hearing), MOST_SPLITS)
                    heard[row] += parts
                    pieces = [piece for _, sentences in parts for sentence in sentences for piece in sentence]
                    # Text without punctuation would set the style for all that follows.
                    punctuated = not all(piece.is_word for piece in pieces)
                    histories[row] = histories[row] + tokens_of(pieces) if punctuated else []
        return [each for run in heard for each in run]

    def _mended(self, window: Window, sentences: Sentences, splits: int) -> list[Heard]:
        """Whisper can pass over a whole sentence, or recite its prompt instead of listening.

        Then the window is split there, and both parts are heard again with no prompt.
        """
        holes = _holes(window, sentences)
        if not holes or not splits:
            return [(window, sentences)]
        cut = _edge_of(window, *max(holes, key=lambda hole: hole[1] - hole[0]))
        parts = []
        for part in Window(window.frames[:cut]), Window(window.frames[cut:]):
            if part.voiced_s(0) >= policy.SHORTEST_SPEECH_S:
                request = Request(part.audio(), self._lang, self._opening, beam=BEAM)
                parts += self._mended(
                    part, self._believed(request, self._whisper.hear([request])[0]), splits - 1
                )
        return min([(window, sentences)], parts, key=_missed_s)

    def _believed(self, request: Request, hearing: Hearing) -> Sentences:
        terms = Terms(self._glossary, self._lang, self._whisper.tokenize)
        pieces, again = terms.steer(hearing.pieces)
        if again is not None:
            pieces, _ = terms.steer(self._whisper.hear([replace(request, hints=terms.hints)])[0].pieces)
        return list(filter(policy.credible, _sentences(pieces[: policy.loop_start(pieces)])))


def is_missed(window: Window, start_s: float, end_s: float) -> bool:
    """Whether there is too much voice here for a stretch without words."""
    return window.voiced_s(start_s) - window.voiced_s(end_s) > policy.MISSED_SPEECH_S


def deepest_pause(frames: list[Frame], first: int, last: int) -> int:
    """The middle of the longest stretch without voice; where there is none, the softest moment."""
    among = frames[first:last]
    quiet = np.convolve([not frame.voiced for frame in among], np.hanning(21), "same")
    loudness = np.convolve([frame.samples.std() for frame in among], np.hanning(7), "same")
    edge = 4  # the convolution makes both ends look soft
    return first + edge + int(np.argmax((quiet - loudness / (loudness.max() + 1e-9))[edge:-edge]))


def _holes(window: Window, sentences: Sentences) -> list[tuple[float, float]]:
    """By the words' ends, since alignment gives what was passed over to the word after it."""
    ends = [piece.end for sentence in sentences for piece in sentence if piece.is_word]
    spans = zip([0.0, *ends], [*(end - WORD_S for end in ends), window.seconds], strict=True)
    return [(start, end) for start, end in spans if end > start and is_missed(window, start, end)]


def _edge_of(window: Window, start_s: float, end_s: float) -> int:
    """The frame that best parts a hole from the speech that was heard."""
    inner = (edge for edge in (end_s, start_s) if NEAR_S < edge < window.seconds - NEAR_S)
    edge_s = next(inner, window.seconds / 2)
    return deepest_pause(window.frames, int((edge_s - NEAR_S) / FRAME_S), int((edge_s + NEAR_S) / FRAME_S))


def _missed_s(heard: list[Heard]) -> float:
    return sum(
        window.voiced_s(start) - window.voiced_s(end)
        for window, sentences in heard
        for start, end in _holes(window, sentences)
    )


def _sentences(pieces: list[Piece]) -> Iterator[list[Piece]]:
    ends = [index + 1 for index, piece in enumerate(pieces[:-1]) if piece.text.endswith(tuple(".?!。？！"))]
    return (pieces[start:end] for start, end in pairwise([0, *ends, len(pieces)]) if start < end)
