"""Whisper's own translation into English, for recordings.

It needs the audio and a second pass of the decoder, so it cannot serve live lines or history.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from engine.caption import SAMPLE_RATE, Caption
from engine.speech import policy
from engine.speech.encoding import LONGEST_WINDOW_S
from engine.speech.lines import text_of
from engine.speech.voice import Samples, as_samples
from engine.speech.whisper import Request, Whisper

BEATS = {("openai/whisper-small", "de", "google/flan-t5-base")}
"""Speech model, spoken language and text model where it was measured to be better."""
LINES_A_BATCH = 8
MARGIN_S = 0.15


def interpreted(lines: Iterator[Caption], pcm: Iterable[bytes], whisper: Whisper) -> Iterator[Caption]:
    """Each final line, then its translation from its own stretch of `pcm`."""
    tape = _Tape(pcm)
    while batch := list(islice(lines, LINES_A_BATCH)):
        requests = [
            Request(
                tape.cut(line.start - MARGIN_S, line.end + MARGIN_S), line.lang, [], beam=3, task="translate"
            )
            for line in batch
            if line.text and line.lang != "en"
        ]
        translations = iter(whisper.translate(requests) if requests else ())
        for line in batch:
            yield line
            if line.lang == "en" or line.mark == "language":
                continue
            pieces = next(translations) if line.text else []
            text = text_of(pieces[: policy.loop_start(pieces)])
            yield replace(line, lang="en", text=text, stable=len(text), source=line.lang, words=())


class _Tape:
    """Reads forwards only, and holds no more than the stretch that was last asked for."""

    def __init__(self, pcm: Iterable[bytes]) -> None:
        self._chunks, self._held, self._at = iter(pcm), bytearray(), 0

    def cut(self, start_s: float, end_s: float) -> Samples:
        start, end = (
            2 * int(max(0, s) * SAMPLE_RATE) for s in (start_s, min(end_s, start_s + LONGEST_WINDOW_S))
        )
        while True:
            passed = min(max(0, start - self._at), len(self._held))
            del self._held[:passed]
            self._at += passed
            if self._at + len(self._held) >= end or (chunk := next(self._chunks, None)) is None:
                return as_samples(bytes(self._held[: end - self._at]))
            self._held += chunk
