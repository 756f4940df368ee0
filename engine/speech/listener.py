"""Hearing a recording's windows, each with the text before it as its prompt.

That makes a window wait for the one before. So a recording is heard in several runs of windows side by
side, which share batches and cores, and a run's next window is encoded while the present one is decoded.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

from engine.glossary import Glossary
from engine.speech import coverage, policy
from engine.speech.encoding import rows_of
from engine.speech.following import Follower, by_language
from engine.speech.lines import UNPUNCTUATED_FROM, longest_run, text_of
from engine.speech.pieces import Piece, tokens_of
from engine.speech.script import OPENINGS, PUNCTUATED
from engine.speech.terms import Terms
from engine.speech.whisper import Hearing, Request, Whisper
from engine.speech.window import Window

Sentences = list[list[Piece]]
Heard = tuple[Window, Sentences]


class Passage(NamedTuple):
    lang: str
    window: Window
    sentences: Sentences | None
    """None if the language is not expected."""


BEAM = 2  # wider beams took longer and were no more accurate
SHORTEST_RUN, WINDOWS_A_RUN = 2, 6
RUNS_A_BATCH = 4
MOST_SPLITS = 2
NEAR_S, CLAUSE_S, MARGIN_S = 1.0, 5.0, 0.5
LONGEST_CONTEXT = 1000  # characters, which are more than a prompt holds


@dataclass
class _Run:
    follower: Follower
    lang: str
    """Of `history`."""
    history: list[int] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)


class Listener:
    def __init__(self, whisper: Whisper, lang: str, glossary: Glossary) -> None:
        self._whisper, self._lang, self._glossary = whisper, lang, glossary
        self._opening = whisper.tokenize(OPENINGS.get(lang, ""))

    def hear(
        self, windows: Iterator[Window], expected: Collection[str] = (), context: str = ""
    ) -> Iterator[Passage]:
        """In order, with the sentences that can be believed. `context` is the text before the first."""
        workers = self._whisper.workers
        history = self._whisper.tokenize(f" {context[-LONGEST_CONTEXT:]}") if context else []
        running: deque[Future[list[Passage]]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            while taken := list(islice(windows, workers * RUNS_A_BATCH * WINDOWS_A_RUN)):
                share = max(-(-len(taken) // workers), SHORTEST_RUN)  # the last ones are shared evenly too
                for own in _in_parts(taken, share):
                    count = -(-len(own) // WINDOWS_A_RUN)
                    runs = _in_parts(own, -(-len(own) // count))
                    running.append(pool.submit(self._hear_runs, runs, expected, history))
                    history = []
                while len(running) > workers:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()

    def _hear_runs(
        self, runs: list[list[Window]], expected: Collection[str], first_history: list[int]
    ) -> list[Passage]:
        """Only the last run may be shorter than the others."""
        states = [_Run(Follower(self._lang, expected), self._lang) for _ in runs]
        states[0].history = first_history
        steps = [[run[step] for run in runs if step < len(run)] for step in range(len(runs[0]))]

        def encode(step: list[Window]) -> object:
            return self._whisper.encode([window.sound() for window in step])

        with ThreadPoolExecutor(1) as encoder:
            encoding = encoder.submit(encode, steps[0])
            for step, following in pairwise([*steps, []]):
                encoded = encoding.result()
                if following:
                    encoding = encoder.submit(encode, following)
                self._hear_step(states, step, encoded)
        return [passage for run in states for passage in run.passages]

    def _hear_step(self, runs: list[_Run], windows: list[Window], encoded: Any) -> None:
        """Windows in one language share a batch. One in which it changes is heard part by part."""
        whole, identifier = defaultdict(list), self._whisper.identifier
        if not identifier:
            self._hear_next(runs[: len(windows)], windows, encoded)
            return
        sounds = identifier.sounds(encoded, {row: window.sound() for row, window in enumerate(windows)})
        for row, (run, window) in enumerate(zip(runs, windows, strict=False)):
            parts = by_language(window, run.follower, partial(identifier.odds_in, sounds[row]))
            for lang, part in parts:
                if lang not in run.follower.expected:
                    run.passages.append(Passage(lang, part, None))
                elif len(parts) == 1:
                    whole[lang].append(row)
                else:
                    self._in(lang)._hear_next([run], [part], None)
        for lang, rows in whole.items():
            own = encoded if len(rows) == len(windows) else rows_of(encoded, rows)
            self._in(lang)._hear_next([runs[row] for row in rows], [windows[row] for row in rows], own)

    def _in(self, lang: str) -> "Listener":
        return Listener(self._whisper, lang, self._glossary)

    def _hear_next(self, runs: list[_Run], windows: list[Window], encoded: Any) -> None:
        for run in runs:
            if run.lang != self._lang:
                run.lang, run.history = self._lang, []
        requests = [
            Request(window.audio(), self._lang, self._opening + run.history, beam=BEAM)
            for run, window in zip(runs, windows, strict=True)
        ]
        hearings = self._whisper.hear(requests, encoded)
        for run, window, request, hearing in zip(runs, windows, requests, hearings, strict=True):
            sentences = self._punctuated(window, self._believed(window, request, hearing))
            parts = self._mended(window, sentences, MOST_SPLITS)
            run.passages += [Passage(self._lang, *part) for part in parts]
            pieces = [piece for _, sentences in parts for piece in flat(sentences)]
            # Text without punctuation would set the style for all that follows.
            punctuated = not all(piece.is_word for piece in pieces)
            run.history = run.history + tokens_of(pieces) if punctuated else []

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


def _in_parts(windows: list[Window], size: int) -> list[list[Window]]:
    return [windows[at : at + size] for at in range(0, len(windows), size)]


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
    return [window.deepest_pause(first_s, last_s)]


def _missed_s(heard: list[Heard]) -> float:
    return sum(
        window.voiced_s(hole.start, hole.end)
        for window, sentences in heard
        for hole in coverage.holes(window, flat(sentences))
    )


def _sentences(pieces: list[Piece]) -> Iterator[list[Piece]]:
    ends = [index + 1 for index, piece in enumerate(pieces[:-1]) if piece.text.endswith(tuple(".?!。？！"))]
    return (pieces[start:end] for start, end in pairwise([0, *ends, len(pieces)]) if start < end)
