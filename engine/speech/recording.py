"""A recording, where nobody waits for the next word: cut at pauses into long windows, then into lines."""

import math
from collections.abc import Collection, Iterable, Iterator

from engine.bus.messages import Transcribe, Transcribed
from engine.caption import SAMPLE_RATE, Caption
from engine.glossary import Glossary
from engine.speech import coverage, policy
from engine.speech.echo import EchoFilter
from engine.speech.lines import Lines
from engine.speech.listener import Listener, Passage, flat
from engine.speech.pieces import Piece
from engine.speech.voice import FRAME, Break, Frame, VoiceGate
from engine.speech.whisper import Whisper
from engine.speech.window import FRAME_S, Window

SHORTEST_S, LONGEST_FRAMES = 18, int(28 / FRAME_S)
LINE_ENDS_AFTER_S = 2.0
LONGEST_LEFT_OVER_S = 45
"""A window that spans more has a long silence, at which a piece can end."""


def transcribe(
    pcm: Iterable[bytes], lang: str, whisper: Whisper, glossary: Glossary = (), expected: Collection[str] = ()
) -> Iterator[Caption]:
    """Final lines, in order. Only a few batches of audio are in memory at a time."""
    lines = Lines(lang, first_id=0, start=0.0)
    yield from _lines_of(Listener(whisper, lang, glossary).hear(_windows(pcm), expected), lines)
    yield from lines.close()


def transcribe_piece(job: Transcribe, whisper: Whisper) -> Transcribed:
    """A piece ends between two windows, so that no word is cut in two."""
    whisper.require(job.lang)
    windows, until = list(_windows([job.pcm], job.offset)), job.offset + len(job.pcm) // 2
    if job.more:
        windows, until = _complete(windows, until)
    lines = Lines(job.lang, first_id=0, start=job.open_line[0].start if job.open_line else 0.0)
    lines.update([Piece((), word.text, word.probability, word.start, word.end) for word in job.open_line])
    context = f"{job.context} {''.join(word.text for word in job.open_line)}".strip()
    heard = Listener(whisper, job.lang, job.glossary).hear(iter(windows), job.expected, context)
    closed = list(_lines_of(heard, lines))
    last = lines.close()
    if job.more and last and last[0].lang == job.lang:  # the next piece begins in that language
        return Transcribed(job.job, tuple(closed), until, last[0].words)
    return Transcribed(job.job, (*closed, *last), until)


def _complete(windows: list[Window], end: int) -> tuple[list[Window], int]:
    """Without the speech that the end of a piece cuts off, and the offset at which that begins."""
    if not windows or end - windows[-1].frames[-1].offset > SAMPLE_RATE:
        return windows, end - SAMPLE_RATE // 2  # a word may just be beginning
    frames = windows[-1].frames
    if end - frames[0].offset <= LONGEST_LEFT_OVER_S * SAMPLE_RATE:
        return windows[:-1], frames[0].offset
    # The last stretch after a silence is shorter than a window, so the next piece begins well ahead.
    first = max(i for i in range(1, len(frames)) if frames[i].offset > frames[i - 1].offset + FRAME)
    return [*windows[:-1], Window(frames[:first])], frames[first].offset


def _lines_of(heard: Iterable[Passage], lines: Lines) -> Iterator[Caption]:
    """The last line stays open."""
    for lang, window, sentences in heard:
        yield from lines.switch(lang)
        if sentences is None:
            yield from lines.mark("language", *window.lecture_span(0, window.seconds))
            continue
        pieces = flat(sentences)
        missed = {
            hole.index: window.lecture_span(hole.start, hole.end) for hole in coverage.holes(window, pieces)
        }
        for index, piece in enumerate(map(window.in_lecture_time, pieces)):
            if index in missed:
                yield from lines.mark("unclear", *missed[index])
            if piece.is_word and piece.start - lines.spoken_until > LINE_ENDS_AFTER_S:
                yield from lines.close()
            yield from (caption for caption in lines.update([piece]) if caption.final)
        if len(pieces) in missed:
            yield from lines.mark("unclear", *missed[len(pieces)])


def _windows(pcm: Iterable[bytes], offset: int = 0) -> Iterator[Window]:
    frames: list[Frame] = []
    echo = EchoFilter()
    for item in _gated(pcm, offset):
        if isinstance(item, Frame):
            frames.append(item)
        if len(frames) == LONGEST_FRAMES:
            cut = int(Window(frames).deepest_pause(SHORTEST_S, math.inf) / FRAME_S)
            yield Window(echo.clean(frames[:cut]))
            del frames[:cut]
    if (rest := Window(echo.clean(frames))).voiced_s(0) >= policy.SHORTEST_SPEECH_S:
        yield rest


def _gated(pcm: Iterable[bytes], offset: int) -> Iterator[Frame | Break]:
    gate = VoiceGate(offset)
    for chunk in pcm:
        yield from gate.feed(chunk)
    yield from gate.finish()
