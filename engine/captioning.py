"""The engine alone, on one source: a live byte stream or a recording."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from io import BufferedIOBase
from pathlib import Path

from engine.audio import read_audio
from engine.bus import messages as bus
from engine.bus.inbox import Inbox
from engine.caption import SAMPLE_RATE, Caption
from engine.errors import AudimaxError
from engine.languages import english_name
from engine.models.device import choose_device
from engine.passages import as_one, passages, shared_out
from engine.settings import EngineSettings
from engine.speech.interpreting import BEATS, interpreted
from engine.speech.loading import keep_freed_memory, load_speech_model
from engine.speech.recording import transcribe
from engine.translation.service import TranslationService
from engine.worker import Worker

log = logging.getLogger(__name__)

STREAM = "captions"
READ_BYTES = 32_000
READ_AHEAD_S = 20.0
"""A source that comes faster than speech waits in its pipe, not in memory."""

Events = queue.SimpleQueue[bus.Event | BaseException]


def caption_live(
    source: BufferedIOBase,
    options: bus.StreamOptions,
    settings: EngineSettings,
    notify: Callable[[str], None],
) -> Iterator[Caption]:
    """Returns once the models are warm. `notify` hears when the pace changes."""
    events: Events = queue.SimpleQueue()
    inbox = Inbox()
    worker = Worker(settings.model_copy(update={"speech_processes": 1}), events.put)
    worker.model.whisper.require(options.lang)
    _prepare(worker.translation, options)
    worker.handle(bus.Open(STREAM, options))

    def read() -> None:
        offset, odd_byte = 0, b""
        while chunk := source.read1(READ_BYTES):
            pcm = odd_byte + chunk
            odd_byte = pcm[len(pcm) // 2 * 2 :]
            inbox.put(bus.Audio(STREAM, offset, pcm))
            offset += len(pcm) // 2
            while offset - worker.halls.heard(STREAM) > READ_AHEAD_S * SAMPLE_RATE:
                time.sleep(0.05)
        inbox.put(bus.Close(STREAM))

    def captions() -> Iterator[Caption]:
        _in_background(read, events)
        _in_background(lambda: worker.run(inbox), events)
        yield from _until_closed(events, notify)
        inbox.put(None)

    return captions()


def caption_recording(path: Path, options: bus.StreamOptions, settings: EngineSettings) -> Iterator[Caption]:
    """Bad input fails at the call, before anything is written."""
    events: Events = queue.SimpleQueue()
    keep_freed_memory()
    pcm = read_audio(path)
    model = load_speech_model(settings, choose_device(settings), live=False)
    model.whisper.require(options.lang)
    lines = _with_warnings(
        transcribe(pcm, options.lang, model.whisper, options.glossary, options.expected), path
    )
    if not options.targets:
        return lines
    translation = TranslationService(settings, model.device, events.put)
    if _whisper_translates_better(settings, model.name, options, translation):
        log.warning(
            "Translating %s to en with %s itself: on recordings it beats the text model.",
            options.lang,
            model.name,
        )
        translation.stop()
        return interpreted(lines, read_audio(path), model.whisper)
    _prepare(translation, options)
    translation.configure(STREAM, options)

    pairs: dict[int, list[Caption]] = {}

    def recognise() -> None:
        for passage in passages(lines):
            for line in passage:
                events.put(bus.Captioned(STREAM, line))
            if len(passage) > 1:
                pairs[passage[0].id] = passage
            translation.update(STREAM, as_one(passage))
        translation.close(STREAM, lambda: events.put(bus.Closed(STREAM)))

    def captions() -> Iterator[Caption]:
        for caption in _until_closed(events, lambda _: None):
            if not (caption.source and caption.id in pairs):
                yield caption
            elif caption.final:
                yield from shared_out(pairs[caption.id], caption.text, caption.lang)

    _in_background(recognise, events)
    return captions()


def _with_warnings(lines: Iterator[Caption], path: Path) -> Iterator[Caption]:
    """Subtitles have no place for a mark, and an empty file does not say why it is empty."""
    has_speech = False
    for line in lines:
        has_speech |= bool(line.text) or line.mark == "language"
        time = timedelta(seconds=int(line.start))
        if line.mark == "language":
            log.warning(
                "The speech at %s seems to be %s: add %s to --lang.", time, english_name(line.lang), line.lang
            )
        elif line.mark:
            log.warning("The speech at %s could not be made out.", time)
        yield line
    if not has_speech:
        log.warning("No speech was found in %s.", path)


def _whisper_translates_better(
    settings: EngineSettings, speech_model: str, options: bus.StreamOptions, translation: TranslationService
) -> bool:
    """Whisper cannot be held to a glossary."""
    if settings.translation_model or options.targets != ("en",) or options.glossary:
        return False
    routes = (route for route in translation.routes() if (route.source, route.target) == (options.lang, "en"))
    return any((speech_model, options.lang, *route.models) in BEATS for route in routes)


def _prepare(translation: TranslationService, options: bus.StreamOptions) -> None:
    for target in [each for each in options.targets if each != options.lang]:
        translation.prepare(options.lang, target)


def _in_background(work: Callable[[], None], events: Events) -> None:
    def run() -> None:
        try:
            work()
        except BaseException as error:
            events.put(error)

    threading.Thread(target=run, daemon=True).start()


def _until_closed(events: Events, notify: Callable[[str], None]) -> Iterator[Caption]:
    pace, failure = "live", None
    while not isinstance(event := events.get(), bus.Closed):
        if isinstance(event, BaseException):
            raise event
        if isinstance(event, bus.Captioned):
            yield event.caption
        elif isinstance(event, bus.Failed):
            raise AudimaxError(event.reason)
        elif isinstance(event, bus.TranslationFailed):
            failure = f"The translation into {event.lang} is incomplete: {event.reason}"
            notify(failure)
        elif isinstance(event, bus.Progress) and event.pace != pace:
            pace = event.pace
            notify("Live again." if pace == "live" else f"Catching up: {pace.replace('_', ' ')}.")
    if failure:
        raise AudimaxError(failure)
