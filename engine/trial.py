"""A rehearsal: many halls at speaking pace through a real worker, and what their readers would have seen."""

import queue
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np
import psutil

from engine.bus import messages as bus
from engine.bus.embedded import EmbeddedBus
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError
from engine.languages import expected_with
from engine.scoring.documents import Update
from engine.scoring.screen import Line, flicker, watch
from engine.settings import EngineSettings

CHUNK = SAMPLE_RATE // 10
LONGEST_ENDING_S = 300

Recording = tuple[str, bytes]
"""A language, and mono s16le."""


@dataclass
class Trial:
    ready: bus.Ready
    updates: list[list[Update]]
    """For each hall."""
    paces: Counter[str] = field(default_factory=Counter)
    """How often each was reported."""
    cores: float = 0
    memory_mb: int = 0
    card_memory_mb: int | None = None


def play(settings: EngineSettings, recordings: Sequence[Recording], targets: tuple[str, ...]) -> Trial:
    """Each recording is a hall of its own. The worker takes them all, whatever it thinks that it carries."""
    engine = EmbeddedBus(settings.model_copy(update={"max_halls": len(recordings)}))
    events: queue.SimpleQueue[tuple[float, bus.Event]] = queue.SimpleQueue()
    engine.start(lambda event: events.put((time.monotonic(), event)))
    try:
        _, ready = _next(events, None)
        assert isinstance(ready, bus.Ready) and engine.pid
        for pair in {(lang, target) for lang, _ in recordings for target in targets if target != lang}:
            engine.send(bus.Translate("warm-up", *pair, ("OK",)))
            while not isinstance(event := _next(events, None)[1], bus.Translated):
                ready = event if isinstance(event, bus.Ready) else ready
        worker = psutil.Process(engine.pid)
        processes, trial = [worker, *worker.children(recursive=True)], Trial(ready, [[] for _ in recordings])
        cpu_s, started = _cpu_s(processes), time.monotonic()
        _send(engine, recordings, targets, started)
        trial.cores = round((_cpu_s(processes) - cpu_s) / (time.monotonic() - started), 2)
        trial.memory_mb = sum(each.memory_info().rss for each in processes) >> 20
        trial.card_memory_mb = _card_memory_mb() if ready.device == "cuda" else None
        for _ in recordings:
            while not isinstance((found := _next(events, LONGEST_ENDING_S))[1], bus.Closed):
                _note(trial, found[1], found[0] - started)
        return trial
    except psutil.NoSuchProcess:
        raise AudimaxError("The engine stopped during the trial. It may have run out of memory.") from None
    finally:
        engine.stop()


def figures(trial: Trial, lang: str, shown: str) -> dict[str, float]:
    """Of halls that spoke `lang`, for readers of `shown`. Words are timed by the engine's own alignment."""
    delays: list[list[float]] = []
    lines: list[Line] = []
    for updates in trial.updates:
        spoken = {each.id: each.words for each in updates if each.final and each.lang == lang and each.words}
        own = [each for each in updates if each.lang == shown and each.id in spoken]
        delays.append([])
        for line_id, line in zip(sorted({each.id for each in own}), watch(own, shown), strict=True):
            # A translated word is due with the spoken word at the same relative position.
            ends = [word.end for word in spoken[line_id]]
            due = np.interp(np.linspace(0, 1, len(line.keys)), np.linspace(0, 1, len(ends)), ends)
            delays[-1].extend(np.subtract(line.settled, due))
            lines.append(line)
    if not all(delays):
        raise AudimaxError(f"A hall got no text in {shown}.")
    found = {
        "mean_s": np.mean(np.concatenate(delays)),
        "p95_s": np.percentile(np.concatenate(delays), 95),
        "slowest_hall_s": max(np.mean(each) for each in delays),
        "flicker": flicker(lines),
    }
    return {name: round(float(value), 2) for name, value in found.items()}


def _send(
    engine: EmbeddedBus, recordings: Sequence[Recording], targets: tuple[str, ...], started: float
) -> None:
    for hall, (lang, _) in enumerate(recordings):
        engine.send(bus.Open(str(hall), bus.StreamOptions(lang, targets, expected=expected_with(lang))))
    for offset in range(0, max(len(pcm) for _, pcm in recordings) // 2, CHUNK):
        time.sleep(max(0.0, started + (offset + CHUNK) / SAMPLE_RATE - time.monotonic()))
        for hall, (_, pcm) in enumerate(recordings):
            if chunk := pcm[2 * offset : 2 * (offset + CHUNK)]:
                engine.send(bus.Audio(str(hall), offset, chunk))
                if len(pcm) <= 2 * (offset + CHUNK):
                    engine.send(bus.Close(str(hall)))


def _next(
    events: queue.SimpleQueue[tuple[float, bus.Event]], timeout: float | None
) -> tuple[float, bus.Event]:
    try:
        at, event = events.get(timeout=timeout)
    except queue.Empty:
        raise AudimaxError("The engine does not finish: this is far more than it carries.") from None
    if isinstance(event, bus.Failed | bus.TranslationFailed | bus.Unavailable):
        raise AudimaxError(event.reason)
    if isinstance(event, bus.Interrupted):
        raise AudimaxError("A speech process stopped during the trial. It may have run out of memory.")
    return at, event


def _note(trial: Trial, event: bus.Event, seen: float) -> None:
    if isinstance(event, bus.Captioned):
        row = msgspec.to_builtins(event.caption) | {"seen": seen}
        trial.updates[int(event.stream)].append(msgspec.convert(row, Update))
    elif isinstance(event, bus.Progress):
        trial.paces[event.pace] += 1


def _cpu_s(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def _card_memory_mb() -> int | None:
    """On all cards and of all programs, since containers hide which process has how much."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    words = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()
    return sum(int(word) for word in words if word.isdecimal()) or None
