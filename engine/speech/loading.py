"""Choosing the speech model and its device, and proving both by real inference."""

import logging
import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError
from engine.models.device import Device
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
WIDTH_OF_SMALL = 768
MOST_THREADS = 8
MOST_GPU_WORKERS = 4
"""More are no faster, and each takes about a gigabyte of the card."""
ROUND_S = {"cpu": 0.72, "cuda": 0.16}
"""While the halls' warm-up passes add up to no more than this, words settle within two seconds.
A GPU's time goes on decoder steps, of which real speech takes many more than the warm-up."""
SLOWEST_PASS_S = 1.2


@dataclass(frozen=True)
class SpeechModel:
    name: str
    device: Device
    whisper: Whisper
    pass_s: float
    """What a pass cost for each hall in the warm-up."""

    @property
    def capacity(self) -> int:
        return max(1, int(ROUND_S[self.device.name] / self.pass_s))

    @property
    def smaller(self) -> str | None:
        """The model to fall back on when this one cannot keep up."""
        if self.name not in BY_SIZE:
            return None
        return next(iter(BY_SIZE[BY_SIZE.index(self.name) + 1 :]), None)


def usable_cores() -> int:
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def load_speech_model(settings: EngineSettings, device: Device, live: bool = True) -> SpeechModel:
    """`live` spends all cores on one pass at a time; otherwise each core takes passes of its own."""
    if device.name == "cuda":
        try:
            return load(settings.speech_model or BY_SIZE[0], device, settings, live)
        except _DoesNotRun as error:
            if settings.device == "cuda":
                raise
            device = Device(note=f"{error} Check the NVIDIA driver and the cuda extra.")
    if device.note:
        log.warning("Using the CPU. %s", device.note)
    model = load(settings.speech_model or BY_SIZE[1], device, settings, live)
    while live and not settings.speech_model and model.pass_s > SLOWEST_PASS_S and model.smaller:
        log.warning("%s does not keep up on this machine; trying %s.", model.name, model.smaller)
        try:
            model = load(model.smaller, device, settings, live)
        except AudimaxError as error:
            log.warning("%s", error)
            break
    return model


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


def load(name: str, device: Device, settings: EngineSettings, live: bool = True) -> SpeechModel:
    folder = obtain(name, settings)
    _use_wide_vectors()
    cores = min(usable_cores(), MOST_GPU_WORKERS if device.name == "cuda" else MOST_THREADS)
    threads, workers = (cores, 1) if live and device.name == "cpu" else (1, cores)
    try:
        whisper = Whisper(folder, device.name, device.compute_type, threads, workers)
        if len(whisper.languages) > 1:
            whisper.identifier = _identifier(whisper, folder, device, settings, threads)
        # The timing chooses model and capacity. Where both are given, as at a restart, one round proves it.
        rounds = 3 if live and not (settings.speech_model and settings.max_halls) else 1
        return SpeechModel(name, device, whisper, _warm_up(whisper, device, rounds))
    except (RuntimeError, ValueError, OSError) as error:
        cause = str(error).splitlines()[0]
        raise _DoesNotRun(f"{name} does not run as a Whisper model on {device.name}: {cause}.") from error


def _identifier(
    whisper: Whisper, folder: Path, device: Device, settings: EngineSettings, threads: int
) -> Identifier | None:
    """A model that is larger than whisper-small leaves the language to that one."""
    is_small = whisper.encode([np.zeros(SAMPLE_RATE, np.float32)]).shape[-1] <= WIDTH_OF_SMALL
    try:
        folder = folder if is_small else obtain(BY_SIZE[1], settings)
    except ModelUnavailable as error:
        log.warning("%s Captions will not follow a change of language.", error)
        return None
    return Identifier(folder, device.name, threads, whisper.workers, shares_encoder=is_small)


class _DoesNotRun(AudimaxError):
    pass


def _warm_up(whisper: Whisper, device: Device, rounds: int) -> float:
    """Seconds for each hall in a typical pass, at best."""
    noise = np.random.default_rng(0).normal(0, 0.01, 7 * SAMPLE_RATE).astype(np.float32)
    word = Piece(tuple(whisper.tokenize(" and")), " and", 1.0, 6.8, 6.9)
    request = Request(noise, "en", list(word.tokens) * CONTEXT_TOKENS, [word] * 20)
    batch = [request] * (48 if device.name == "cuda" else 1)
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        list(whisper.hear_all(batch))
        times.append((time.perf_counter() - started) / len(batch))
    return min(times)


def _use_wide_vectors() -> None:
    """CTranslate2 leaves AVX-512 off unless asked; it takes a tenth off the encoder."""
    cpu = Path("/proc/cpuinfo")
    if cpu.exists() and "avx512_vnni" in cpu.read_text():
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
