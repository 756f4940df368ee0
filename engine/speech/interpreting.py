"""Whisper's own translation into English, where it beats the text model.

It needs the audio and a pass of its own, so it serves recordings and revisions, not live lines or history.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

from engine.bus import messages as bus
from engine.caption import SAMPLE_RATE, Caption
from engine.passages import as_one, passages, shared_out
from engine.speech import policy
from engine.speech.encoding import LONGEST_WINDOW_S
from engine.speech.lines import text_of
from engine.speech.loading import SpeechModel, yield_to_speech
from engine.speech.voice import as_samples
from engine.speech.whisper import Request, Whisper
from engine.tape import Tape

BEATS = {("openai/whisper-small", "de", "google/flan-t5-base")}
"""Speech model, spoken language and text model where it was measured to be better."""
LINES_A_BATCH = 8
MARGIN_S = 0.15
HELD_S = 75


def interpreted(lines: Iterator[Caption], pcm: Iterable[bytes], whisper: Whisper) -> Iterator[Caption]:
    """Final lines, each sentence followed by its translation from its own stretch of `pcm`."""
    tape, chunks, grouped = Tape(0), iter(pcm), passages(lines)

    def sound(line: Caption) -> bytes:
        start, end = _span(line)
        while tape.end < end and (chunk := next(chunks, None)) is not None:
            tape.add(tape.end, chunk)
            tape.drop_before(min(start, tape.end))
        return tape.between(start, end)

    while batch := list(islice(grouped, LINES_A_BATCH)):
        foreign = [line for line in map(as_one, batch) if line.text and line.lang != "en"]
        texts = iter(_english(whisper, foreign, [sound(line) for line in foreign]))
        for passage in batch:
            yield from passage
            if passage[0].lang != "en" and passage[0].mark != "language":
                yield from shared_out(passage, next(texts) if passage[0].text else "", "en")


@dataclass
class _Held:
    tape: Tape | None = None
    last_text: str = ""


class Interpreter:
    """For running lectures. It holds the last audio of those that it could help, in memory only."""

    def __init__(self, model: SpeechModel) -> None:
        self._model = model
        self._whisper: Whisper | None = None
        self._languages = {lang for speech_model, lang, _ in BEATS if speech_model == model.name}
        self._held: dict[str, _Held] = {}
        self._lock = threading.Lock()

    def follow(self, command: bus.Open | bus.Configure | bus.Audio | bus.Close) -> None:
        with self._lock:
            if isinstance(command, bus.Open | bus.Configure):
                options = command.options
                if (
                    options.revise
                    and "en" in options.targets
                    and self._languages & {options.lang, *options.expected}
                ):
                    self._held.setdefault(command.stream, _Held())
                else:
                    self._held.pop(command.stream, None)
            elif isinstance(command, bus.Audio) and command.stream in self._held:
                held = self._held[command.stream]
                tape = held.tape = held.tape or Tape(command.offset)
                tape.drop_before(command.offset - HELD_S * SAMPLE_RATE)
                tape.add(command.offset, command.pcm)

    def forget(self, stream: str) -> None:
        with self._lock:
            self._held.pop(stream, None)

    def translate(self, stream: str, line: Caption, target: str, models: tuple[str, ...]) -> str | None:
        """For one thread at a time."""
        with self._lock:
            held = self._held.get(stream, _Held())
            is_better = target == "en" and (self._model.name, line.lang, *models) in BEATS
            if not (is_better and held.tape and held.tape.start <= line.start * SAMPLE_RATE):
                return None
            sound = held.tape.between(*_span(line))
        if self._whisper is None:
            # The model's threads inherit the priority of the one that loads it.
            with ThreadPoolExecutor(1, initializer=yield_to_speech) as loader:
                self._whisper = loader.submit(self._model.whisper.copy, 1, 1).result()
        [text] = _english(self._whisper, [line], [sound], before := held.last_text)
        held.last_text = text
        return None if text == before else text  # it has recited its prompt


def _span(line: Caption) -> tuple[int, int]:
    start_s = max(0.0, line.start - MARGIN_S)
    return int(start_s * SAMPLE_RATE), int(min(line.end + MARGIN_S, start_s + LONGEST_WINDOW_S) * SAMPLE_RATE)


def _english(
    whisper: Whisper, lines: Sequence[Caption], sounds: Sequence[bytes], before: str = ""
) -> list[str]:
    history = whisper.tokenize(f" {before}") if before else []
    requests = [
        Request(as_samples(sound), line.lang, history, beam=3, task="translate")
        for line, sound in zip(lines, sounds, strict=True)
    ]
    return [
        text_of(pieces[: policy.loop_start(pieces)])
        for pieces in (whisper.translate(requests) if requests else ())
    ]
