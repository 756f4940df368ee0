"""Turn a checkpoint into an int8 CTranslate2 model, without PyTorch."""

import pickle
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs.model_spec import NumpyVariable, visit_spec

from engine.errors import AudimaxError
from engine.models import prefix
from engine.models.checkpoint import Checkpoint
from engine.models.families import llama, sinusoidal, t5, whisper
from engine.models.split import split
from engine.models.tensors import BFLOAT16, widened

BUILDERS: dict[str, Callable[[Checkpoint], Any]] = {
    "whisper": whisper.build,
    "t5": t5.build,
    "marian": sinusoidal.build_marian,
    "llama": llama.build,
    "qwen2": llama.build,
    "m2m_100": sinusoidal.build_m2m100,
}
ROWS_AT_ONCE = 1024
# A split model is held in memory twice, which pays only for those small enough to run on a processor.
LARGEST_SPLIT = 400_000_000


def convert(source: Path, destination: Path) -> str:
    """Write the model into the folder `destination`, and return its family."""
    try:
        if (source / "decoder.yml").is_file():
            return _convert_opus_release(source, destination)
        weights = Checkpoint(source)
        family = str(weights.config.get("model_type"))
        if family not in BUILDERS:
            raise AudimaxError(f"it is of type {family}, and Audimax reads {', '.join(BUILDERS)}")
        spec = BUILDERS[family](weights)
        if family == "whisper":
            prefix.rearrange(spec)
        save(spec, weights, destination)
        del spec
        if family in ("t5", "marian") and (destination / "model.bin").stat().st_size < LARGEST_SPLIT:
            for name, half in split(BUILDERS[family](weights)).items():
                (destination / name).mkdir()
                save(half, weights, destination / name)
    except KeyError as error:
        raise AudimaxError(f"its files lack or misname {error}") from error
    except (ValueError, RuntimeError, EOFError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
        raise AudimaxError(f"its files are damaged or incomplete ({error})") from error
    return family


def _convert_opus_release(source: Path, destination: Path) -> str:
    """An unpacked release of the OPUS-MT project, in Marian's own format."""
    from ctranslate2.converters import OpusMTConverter

    OpusMTConverter(str(source)).convert(str(destination), quantization="int8", force=True)
    for name in ("source.spm", "target.spm"):
        shutil.copy(source / name, destination)
    return "marian"


def save(spec: Any, weights: Checkpoint, destination: Path) -> None:
    def quantise(layer: Any, path: str, value: Any) -> None:
        # CTranslate2's own quantiser gives the same numbers, but overwrites its input and copies it thrice.
        name = path.rpartition("/")[2]
        if not isinstance(value, NumpyVariable):
            return
        if not hasattr(layer, f"{name}_scale"):
            if value.numpy().dtype == BFLOAT16:
                setattr(layer, name, NumpyVariable(widened(value.numpy())))
            return
        rows = value.numpy().reshape(value.shape[0], -1)
        integers, scales = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
        for first in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(first, first + ROWS_AT_ONCE)
            block = widened(rows[part])
            largest = np.maximum(block.max(axis=1), -block.min(axis=1))
            scales[part] = 127 / np.where(largest > 1e-36, largest, np.float32(127))
            block *= scales[part, None]
            integers[part] = np.rint(block, out=block)
        setattr(layer, name, NumpyVariable(integers.reshape(value.shape)))
        setattr(layer, f"{name}_scale", NumpyVariable(scales))
        weights.release()

    spec.validate()
    spec.optimize()
    visit_spec(spec, quantise)
    spec.save(str(destination))
