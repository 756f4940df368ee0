"""Where models run."""

import contextlib
import ctypes
import math
import os
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import ctranslate2
import psutil

from engine.errors import AudimaxError
from engine.settings import EngineSettings

# In the order in which they depend on each other.
CUBLAS = ("libcublasLt.so.12", "libcublas.so.12")
NO_CUBLAS = (
    "A GPU is present, but cuBLAS 12 does not load: install Audimax with its cuda extra "
    '(pip install ".[cuda]"), or put libcublas.so.12 on the library path.'
)
GONE = (
    "This machine had a GPU, but none is found now. Check the driver with nvidia-smi, "
    "or set AUDIMAX_DEVICE=cpu if the card was taken out."
)
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
# Memory of a card, in GB. With two lanes large-v3-turbo takes about 5, recordings 4, and MADLAD 5 in int8.
LARGE_SPEECH_FROM_GB = 5.5
RECORDINGS_FROM_GB = 11
FOUR_LANES_FROM_GB = 20
WIDE_TEXT_FROM_GB = 30
GB_A_PROCESS, CORES_A_PROCESS, MOST_PROCESSES = 18, 4, 4


@dataclass(frozen=True)
class Device:
    name: Literal["cpu", "cuda"] = "cpu"
    compute_type: str = "int8"
    note: str = ""
    """Why a GPU that is or was present is not used, with the remedy."""
    text_compute_type: str = "int8"
    """For translators. Those trained in bfloat16, such as T5's family, can overflow float16."""
    memory_gb: float = 0
    """Of the card."""

    @property
    def speech_processes(self) -> int:
        """One interpreter cannot feed a large card."""
        return max(
            1, min(int(self.memory_gb / GB_A_PROCESS), usable_cores() // CORES_A_PROCESS, MOST_PROCESSES)
        )

    @property
    def most_lanes(self) -> int:
        """The passes that one process can have on the card at once. Each takes about a gigabyte."""
        return 4 if self.memory_gb >= FOUR_LANES_FROM_GB else 2

    @property
    def lanes(self) -> int:
        """For each speech process. More would only make the batches smaller."""
        return self.most_lanes if self.speech_processes == 1 else 2

    @property
    def lines_at_once(self) -> int:
        """For a translator. On a card, each line of MADLAD holds about 60 MB while it is decoded."""
        return 32 if self.name == "cpu" else max(8, int(2 * self.memory_gb))

    @property
    def for_recordings(self) -> "Device":
        """A small card has no room for a second copy of the speech model."""
        return self if self.memory_gb >= RECORDINGS_FROM_GB else Device()


def usable_cores() -> int:
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    with contextlib.suppress(OSError, ValueError):  # a container's limit, which is "max" if it has none
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def choose_device(settings: EngineSettings) -> Device:
    if settings.device == "cpu":
        return Device()
    if not ctranslate2.get_cuda_device_count():
        problem = "AUDIMAX_DEVICE is cuda, but no GPU with a working NVIDIA driver was found."
        note = GONE if _had_gpu(settings).exists() else ""
    elif not _load_cublas():
        problem = note = NO_CUBLAS
    else:
        return card(ctranslate2.get_supported_compute_types("cuda"), _card_memory_gb())
    if settings.device == "cuda":
        raise AudimaxError(problem)
    return Device(note=note)


def card(supported: set[str], memory_gb: float) -> Device:
    speech, text = (
        next(kind for kind in (best, "int8_float32", "float32") if kind in supported)
        for best in ("float16", "bfloat16" if memory_gb >= WIDE_TEXT_FROM_GB else "int8_bfloat16")
    )
    return Device("cuda", speech, text_compute_type=text, memory_gb=memory_gb)


def remember(device: Device, settings: EngineSettings) -> None:
    """So that a later start without the GPU is not taken for normal."""
    with contextlib.suppress(OSError):  # the folder may be read-only
        if device.name == "cuda":
            _had_gpu(settings).touch()


def _had_gpu(settings: EngineSettings) -> Path:
    """By host, since several may share their models."""
    return settings.models_dir / f".gpu-on-{socket.gethostname()}"


def _card_memory_gb() -> float:
    """From the driver, which counts the cards as CTranslate2 does."""
    driver, first, size = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_size_t()
    driver.cuInit(0)
    driver.cuDeviceGet(ctypes.byref(first), 0)
    driver.cuDeviceTotalMem_v2(ctypes.byref(size), first)
    return size.value / 2**30


def _load_cublas() -> bool:
    """CTranslate2 asks for cuBLAS by name at its first inference, and gets a copy that is loaded already."""
    wheels = [folder for entry in sys.path if (folder := Path(entry, "nvidia/cublas/lib")).is_dir()]
    try:
        for name in CUBLAS:
            ctypes.CDLL(str(wheels[0] / name) if wheels else name, ctypes.RTLD_GLOBAL)
    except OSError:
        return False
    return True
