"""Choosing the speech model and its device, and proving both by real inference."""

import ctypes
import logging
import math
import os
import platform
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.capacity import by_warm_up
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError
from engine.models.device import LARGE_SPEECH_FROM_GB, Device, usable_cores
from engine.models.prefix import CONTEXT_TOKENS
from engine.models.store import ModelUnavailable, obtain
from engine.settings import BEST_SPEECH_MODEL, EngineSettings
from engine.speech.identifier import Identifier
from engine.speech.pieces import Piece
from engine.speech.whisper import Request, Whisper

log = logging.getLogger(__name__)

BY_SIZE = (
    BEST_SPEECH_MODEL,
    "openai/whisper-small",
    "openai/whisper-base",
    "openai/whisper-tiny",
)
LARGER_THAN_SMALL = 600_000_000  # bytes, in int8 or float16
MOST_THREADS = 8
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h
SLOWEST_PASS_S = 1.7
"""Of processor time, on two cores."""
BEST_COSTS = 4.5
"""Times what whisper-small does, for a pass on a processor."""
BEST_FROM_HALLS = 8
"""A processor takes the best model if it would carry so many halls with it."""


@dataclass(frozen=True)
class SpeechModel:
    name: str
    device: Device
    whisper: Whisper
    pass_s: float
    """What a pass cost for each hall in the warm-up: the card's time, or that of all cores together."""

    @property
    def capacity(self) -> int:
        return by_warm_up(self.pass_s, self.device.name, usable_cores())

    @property
    def smaller(self) -> str | None:
        """The model to fall back on when this one cannot keep up."""
        if self.name not in BY_SIZE:
            return None
        return next(iter(BY_SIZE[BY_SIZE.index(self.name) + 1 :]), None)


def load_speech_model(
    settings: EngineSettings, device: Device, live: bool = True, timed: bool = True
) -> SpeechModel:
    """`live` spends all cores on one pass at a time; otherwise each core takes passes of its own."""
    if device.name == "cuda":
        try:
            fits = BY_SIZE[0 if device.memory_gb >= LARGE_SPEECH_FROM_GB else 1]
            return load(settings.speech_model or fits, device, settings, live, timed)
        except _DoesNotRun as error:
            if settings.device == "cuda":
                raise
            device = Device(note=f"{error} Check the NVIDIA driver and the cuda extra.")
    if device.note:
        log.warning("Using the CPU. %s", device.note)
    model = load(settings.speech_model or BY_SIZE[1], device, settings, live, timed)
    while live and not settings.speech_model and (name := _better_fit(model)):
        log.warning("%s suits this machine better than %s.", name, model.name)
        try:
            model = load(name, device, settings)
        except AudimaxError as error:
            log.warning("%s", error)
            break
    return model


def _better_fit(model: SpeechModel) -> str | None:
    """By processor time, which a machine that is busy with other things does not change."""
    if model.name == BY_SIZE[1] and model.capacity >= BEST_COSTS * BEST_FROM_HALLS:
        return BY_SIZE[0]
    too_slow = model.pass_s > SLOWEST_PASS_S * min(usable_cores() / 2, 1)
    return model.smaller if too_slow and model.name != BY_SIZE[0] else None


def load_recording_model(settings: EngineSettings, device: Device) -> SpeechModel:
    """The best model is fetched when first needed. A machine that cannot have it uses the live one."""
    name = settings.model_for_recordings
    try:
        return load(name, device, settings, live=False)
    except ModelUnavailable as error:
        if name != BEST_SPEECH_MODEL:
            raise
        log.warning("%s Recordings use the live model for now.", error)
        return load_speech_model(settings, device, live=False)


def load(
    name: str, device: Device, settings: EngineSettings, live: bool = True, timed: bool = True
) -> SpeechModel:
    folder = obtain(name, settings)
    _use_wide_vectors()
    cores = min(usable_cores(), MOST_THREADS)
    if device.name == "cuda":
        cores = device.lanes if live else device.most_lanes
    threads, workers = (cores, 1) if live and device.name == "cpu" else (1, cores)
    try:
        whisper = Whisper(folder, device.name, device.compute_type, threads, workers)
        if len(whisper.languages) > 1:
            whisper.identifier = _identifier(folder, device, settings)
        # A recording on a processor has no first word to hurry for, and no other device to fall back on.
        rounds = 3 if live and timed else int(live or device.name == "cuda")
        return SpeechModel(name, device, whisper, _warm_up(whisper, device, rounds))
    except (RuntimeError, ValueError, OSError) as error:
        cause = str(error).splitlines()[0]
        raise _DoesNotRun(f"{name} does not run as a Whisper model on {device.name}: {cause}.") from error


def _identifier(folder: Path, device: Device, settings: EngineSettings) -> Identifier | None:
    """A model that is larger than whisper-small leaves the language to that one."""
    is_small = (folder / "model.bin").stat().st_size < LARGER_THAN_SMALL
    try:
        folder = folder if is_small else obtain(BY_SIZE[1], settings)
    except ModelUnavailable as error:
        log.warning("%s Captions will not follow a change of language.", error)
        return None
    workers = device.lanes if device.name == "cuda" else usable_cores()
    return Identifier(folder, device, workers, shares_encoder=is_small)


class _DoesNotRun(AudimaxError):
    pass


def _warm_up(whisper: Whisper, device: Device, rounds: int) -> float:
    """Seconds for each hall in a typical pass, at best."""
    noise = np.random.default_rng(0).normal(0, 0.01, 7 * SAMPLE_RATE).astype(np.float32)
    word = Piece(tuple(whisper.tokenize(" and")), " and", 1.0, 6.8, 6.9)
    request = Request(noise, "en", list(word.tokens) * CONTEXT_TOKENS, [word] * 20)
    on_card = device.name == "cuda"
    batches = [[request] * 12] * whisper.workers if on_card else [[request]]
    clock, times = time.perf_counter if on_card else time.process_time, []
    with ThreadPoolExecutor(len(batches)) as lanes:
        for _ in range(rounds):
            started = clock()
            passes = sum(map(len, lanes.map(whisper.hear, batches)))
            times.append((clock() - started) / passes)
    return min(times, default=math.inf)


def _use_wide_vectors() -> None:
    """CTranslate2 leaves AVX-512 off unless asked; it takes a tenth off the encoder."""
    cpu = Path("/proc/cpuinfo")
    if cpu.exists() and "avx512_vnni" in cpu.read_text():
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")


def keep_freed_memory() -> None:
    """For a process that hears recordings. Each layer of the encoder takes and frees hundreds of megabytes,
    and getting those anew from the kernel costs a quarter of the time.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((M_ARENA_MAX, 1), (M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, 2**31 - 1)):
            ctypes.CDLL(None).mallopt(option, value)


def yield_to_speech() -> None:
    """Unlike a nice one, this thread leaves a core the moment that a hall's pass wants it."""
    if sys.platform == "linux":
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
