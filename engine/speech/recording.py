"""A recording, where nobody waits for the next word: long windows, a beam, and batches on every core."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from engine.bus.messages import Transcribe, Transcribed
from engine.caption import SAMPLE_RATE, Caption
from engine.glossary import Glossary
from engine.speech import policy
from engine.speech.lines import Lines
from engine.speech.pieces import Piece
from engine.speech.script import OPENINGS
from engine.speech.terms import Terms
from engine.speech.voice import FRAME, Break, Frame, VoiceGate
from engine.speech.whisper import Hearing, Request, Whisper
from engine.speech.window import FRAME_S, Window

SHORTEST_FRAMES, LONGEST_FRAMES = int(18 / FRAME_S), int(28 / FRAME_S)
BEAM = 2  # wider beams took longer and were no more accurate
WINDOWS_A_BATCH = 4
LINE_ENDS_AFTER_S = 2.0
LONGEST_LEFT_OVER_S = 45
"""A window that spans more has a long silence, at which a piece can end."""


def transcribe(
    pcm: Iterable[bytes], lang: str, whisper: Whisper, glossary: Glossary = ()
) -> Iterator[Caption]:
    """Final lines, in order. Only a few batches of audio are in memory at a time."""
    lines = Lines(lang, first_id=0, start=0.0)
    yield from _lines_of(_hear_all(_windows(pcm), lang, whisper, glossary), lines)
    yield from lines.close()


def transcribe_piece(job: Transcribe, whisper: Whisper) -> Transcribed:
    """Piece after piece, a recording gets the windows and lines that it would get as a whole."""
    whisper.require(job.lang)
    windows, until = list(_windows([job.pcm], job.offset)), job.offset + len(job.pcm) // 2
    if job.more:
        windows, until = _complete(windows, until)
    lines = Lines(job.lang, first_id=0, start=job.open_line[0].start if job.open_line else 0.0)
    lines.update([Piece((), word.text, word.probability, word.start, word.end) for word in job.open_line])
    closed = list(_lines_of(_hear_all(iter(windows), job.lang, whisper, job.glossary), lines))
    last = lines.close()
    if job.more and last:
        return Transcribed(job.job, tuple(closed), until, last[0].words)
    return Transcribed(job.job, (*closed, *last), until)


def _complete(windows: list[Window], end: int) -> tuple[list[Window], int]:
    """Without the speech that the end of a piece cuts off, and the offset at which that begins."""
    if not windows or end - windows[-1].frames[-1].offset > SAMPLE_RATE:
        return windows, end - SAMPLE_RATE // 2  # a word may just be beginning
    frames = windows[-1].frames
    if end - frames[0].offset <= LONGEST_LEFT_OVER_S * SAMPLE_RATE:
        return windows[:-1], frames[0].offset
    first = max(i for i in range(1, len(frames)) if frames[i].offset > frames[i - 1].offset + FRAME)
    return [*windows[:-1], Window(frames[:first])], frames[first].offset


def _lines_of(heard: Iterable[tuple[Window, list[Piece]]], lines: Lines) -> Iterator[Caption]:
    """The last line stays open."""
    for window, pieces in heard:
        explained_s = 0.0
        for sentence in filter(policy.credible, _sentences(pieces[: policy.loop_start(pieces)])):
            yield from _mark_if_missed(lines, window, explained_s, sentence[0].start)
            explained_s = max(explained_s, policy.explained_until(sentence))
            for piece in map(window.in_lecture_time, sentence):
                if piece.is_word and piece.start - lines.spoken_until > LINE_ENDS_AFTER_S:
                    yield from lines.close()
                yield from (caption for caption in lines.update([piece]) if caption.final)
        yield from _mark_if_missed(lines, window, explained_s, window.seconds)


def _sentences(pieces: list[Piece]) -> Iterator[list[Piece]]:
    ends = [index + 1 for index, piece in enumerate(pieces[:-1]) if piece.text.endswith(tuple(".?!。？！"))]
    return (pieces[start:end] for start, end in pairwise([0, *ends, len(pieces)]) if start < end)


def _mark_if_missed(lines: Lines, window: Window, start_s: float, end_s: float) -> list[Caption]:
    if window.voiced_s(start_s) - window.voiced_s(end_s) <= policy.MISSED_SPEECH_S:
        return []
    return lines.mark("unclear", window.lecture_time(start_s), window.lecture_time(end_s))


def _hear_all(
    windows: Iterator[Window], lang: str, whisper: Whisper, glossary: Glossary
) -> Iterator[tuple[Window, list[Piece]]]:
    opening = whisper.tokenize(OPENINGS.get(lang, ""))

    def hear(batch: list[Window]) -> list[tuple[Window, list[Piece]]]:
        requests = [Request(window.audio(), lang, opening, beam=BEAM) for window in batch]
        hearings = whisper.hear(requests)
        return [(w, steered(r, h)) for w, r, h in zip(batch, requests, hearings, strict=True)]

    def steered(request: Request, hearing: Hearing) -> list[Piece]:
        terms = Terms(glossary, lang, whisper.tokenize)
        pieces, again = terms.steer(hearing.pieces)
        if again is not None:
            pieces, _ = terms.steer(whisper.hear([replace(request, hints=terms.hints)])[0].pieces)
        return pieces

    running: deque[Future[list[tuple[Window, list[Piece]]]]] = deque()
    with ThreadPoolExecutor(whisper.workers) as pool:
        while group := list(islice(windows, whisper.workers * WINDOWS_A_BATCH)):
            size = -(-len(group) // whisper.workers)  # a short recording is shared out evenly too
            running.extend(pool.submit(hear, group[at : at + size]) for at in range(0, len(group), size))
            while len(running) > whisper.workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()


def _windows(pcm: Iterable[bytes], offset: int = 0) -> Iterator[Window]:
    frames: list[Frame] = []
    for item in _gated(pcm, offset):
        if isinstance(item, Frame):
            frames.append(item)
        if len(frames) == LONGEST_FRAMES:
            cut = _deepest_pause(frames)
            yield Window(frames[:cut])
            del frames[:cut]
    if (rest := Window(frames)).voiced_s(0) >= policy.SHORTEST_SPEECH_S:
        yield rest


def _gated(pcm: Iterable[bytes], offset: int) -> Iterator[Frame | Break]:
    gate = VoiceGate(offset)
    for chunk in pcm:
        yield from gate.feed(chunk)
    yield from gate.finish()


def _deepest_pause(frames: list[Frame]) -> int:
    """The middle of the longest stretch without voice; where there is none, the softest moment."""
    late = frames[SHORTEST_FRAMES:]
    quiet = np.convolve([not frame.voiced for frame in late], np.hanning(21), "same")
    loudness = np.convolve([frame.samples.std() for frame in late], np.hanning(7), "same")
    edge = 4  # the convolution makes both ends look soft
    return SHORTEST_FRAMES + edge + int(np.argmax((quiet - loudness / (loudness.max() + 1e-9))[edge:-edge]))
