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
from engine.speech import coverage, policy
from engine.speech.lines import UNPUNCTUATED_FROM, longest_run, text_of
from engine.speech.pieces import Piece, tokens_of
from engine.speech.script import OPENINGS, PUNCTUATED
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
NEAR_S, CLAUSE_S, MARGIN_S = 1.0, 5.0, 0.5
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
                    sentences = self._punctuated(step[row], self._believed(step[row], requests[row], hearing))
                    parts = self._mended(step[row], sentences, MOST_SPLITS)
                    heard[row] += parts
                    pieces = [piece for _, sentences in parts for piece in flat(sentences)]
                    # Text without punctuation would set the style for all that follows.
                    punctuated = not all(piece.is_word for piece in pieces)
                    histories[row] = histories[row] + tokens_of(pieces) if punctuated else []
        return [each for run in heard for each in run]

    def _punctuated(self, window: Window, sentences: Sentences) -> Sentences:
        """Whisper can stop writing punctuation, above all with no prompt. A sample brings it back."""

        def run(heard: Sentences) -> int:
            return longest_run(text_of(flat(heard)), self._lang)

        if run(sentences) < UNPUNCTUATED_FROM:
            return sentences
        again = self._hear_alone(window, self._whisper.tokenize(PUNCTUATED.get(self._lang, "")))
        better = run(again) < run(sentences) and _missed_s([(window, again)]) <= _missed_s(
            [(window, sentences)]
        )
        return again if better else sentences

    def _mended(self, window: Window, sentences: Sentences, splits: int) -> list[Heard]:
        """Whisper can pass over a whole sentence, or recite its prompt instead of listening.

        Then the window is split, and the parts are heard again with no prompt.
        """
        holes = list(coverage.holes(window, flat(sentences)))
        if not holes or not splits:
            return [(window, sentences)]
        cuts = _cuts(window, holes)
        parts = []
        for part in (window.part(*span) for span in pairwise([0.0, *cuts, window.seconds])):
            if part.voiced_s(0) >= policy.SHORTEST_SPEECH_S:
                heard = self._punctuated(part, self._hear_alone(part, self._opening))
                parts += self._mended(part, heard, splits - 1 if cuts else 0)
        return min([(window, sentences)], parts, key=_missed_s)

    def _hear_alone(self, window: Window, prompt: list[int]) -> Sentences:
        request = Request(window.audio(), self._lang, prompt, beam=BEAM)
        return self._believed(window, request, self._whisper.hear([request])[0])

    def _believed(self, window: Window, request: Request, hearing: Hearing) -> Sentences:
        terms = Terms(self._glossary, self._lang, self._whisper.tokenize)
        pieces, again = terms.steer(hearing.pieces)
        if again is not None:
            pieces, _ = terms.steer(self._whisper.hear([replace(request, hints=terms.hints)])[0].pieces)
        sentences = list(_sentences(coverage.with_voice(window, pieces[: policy.loop_start(pieces)])))
        # What Whisper has made up once is likely the second time.
        made_up = {text_of(each) for each in sentences if not policy.credible(each)}
        return [
            each for each in sentences if text_of(each) not in made_up and coverage.is_voiced(window, each)
        ]


def flat(sentences: Sentences) -> list[Piece]:
    return [piece for sentence in sentences for piece in sentence]


def deepest_pause(frames: list[Frame], first: int, last: int) -> int:
    """The middle of the longest stretch without voice; where there is none, the softest moment."""
    among = frames[first:last]
    quiet = np.convolve([not frame.voiced for frame in among], np.hanning(21), "same")
    loudness = np.convolve([frame.samples.std() for frame in among], np.hanning(7), "same")
    edge = 4  # the convolution makes both ends look soft
    return first + edge + int(np.argmax((quiet - loudness / (loudness.max() + 1e-9))[edge:-edge]))


def _cuts(window: Window, holes: list[coverage.Hole]) -> list[float]:
    """Where to part the holes from the speech that was heard: at silences, if they have any around them."""
    utterances = [
        (start, end)
        for start, end in window.utterances()
        if any(window.voiced_s(max(start, hole.start), min(end, hole.end)) for hole in holes)
    ]
    if silences := sorted({edge for span in utterances for edge in span} - {0.0, window.seconds}):
        return silences
    hole = max(holes, key=lambda hole: hole.end - hole.start)
    if hole.end - hole.start < coverage.MISSED_SPEECH_S:
        # A few words at one end of the window are better heard with the rest of their clause.
        at_end = hole.start > window.seconds - hole.end
        first_s, last_s = (hole.start - CLAUSE_S, hole.start) if at_end else (hole.end, hole.end + CLAUSE_S)
    else:
        inner = (edge for edge in (hole.end, hole.start) if NEAR_S < edge < window.seconds - NEAR_S)
        edge_s = next(inner, window.seconds / 2)
        first_s, last_s = edge_s - NEAR_S, edge_s + NEAR_S
    first_s, last_s = max(first_s, MARGIN_S), min(last_s, window.seconds - MARGIN_S)
    if last_s - first_s < NEAR_S:
        return []
    return [deepest_pause(window.frames, int(first_s / FRAME_S), int(last_s / FRAME_S)) * FRAME_S]


def _missed_s(heard: list[Heard]) -> float:
    return sum(
        window.voiced_s(hole.start, hole.end)
        for window, sentences in heard
        for hole in coverage.holes(window, flat(sentences))
    )


def _sentences(pieces: list[Piece]) -> Iterator[list[Piece]]:
    ends = [index + 1 for index, piece in enumerate(pieces[:-1]) if piece.text.endswith(tuple(".?!。？！"))]
    return (pieces[start:end] for start, end in pairwise([0, *ends, len(pieces)]) if start < end)
