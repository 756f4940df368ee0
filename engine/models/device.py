"""Where models run."""

import ctypes
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import ctranslate2

from engine.errors import AudimaxError
from engine.settings import EngineSettings

# In the order in which they depend on each other.
CUBLAS = ("libcublasLt.so.12", "libcublas.so.12")
NO_CUBLAS = (
    "A GPU is present, but cuBLAS 12 does not load: install Audimax with its cuda extra "
    '(pip install ".[cuda]"), or put libcublas.so.12 on the library path.'
)


@dataclass(frozen=True)
class Device:
    name: Literal["cpu", "cuda"] = "cpu"
    compute_type: str = "int8"
    note: str = ""
    """Why a GPU that is present is not used, with the remedy."""
    text_compute_type: str = "int8"
    """For translators. Those trained in bfloat16, such as T5's family, can overflow float16."""


def choose_device(settings: EngineSettings) -> Device:
    if settings.device == "cpu":
        return Device()
    if not ctranslate2.get_cuda_device_count():
        problem = "AUDIMAX_DEVICE is cuda, but no GPU with a working NVIDIA driver was found."
        note = ""
    elif not _load_cublas():
        problem = note = NO_CUBLAS
    else:
        supported = ctranslate2.get_supported_compute_types("cuda")
        speech, text = (
            next(kind for kind in (best, "int8_float32", "float32") if kind in supported)
            for best in ("float16", "bfloat16")
        )
        return Device("cuda", speech, text_compute_type=text)
    if settings.device == "cuda":
        raise AudimaxError(problem)
    return Device(note=note)


def _load_cublas() -> bool:
    """CTranslate2 asks for cuBLAS by name at its first inference, and gets a copy that is loaded already."""
    wheels = [folder for entry in sys.path if (folder := Path(entry, "nvidia/cublas/lib")).is_dir()]
    try:
        for name in CUBLAS:
            ctypes.CDLL(str(wheels[0] / name) if wheels else name, ctypes.RTLD_GLOBAL)
    except OSError:
        return False
    return True
