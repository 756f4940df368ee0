"""A model folder in the Hugging Face layout, read without PyTorch.

Weights are mapped from disk, so that a conversion holds little more than its own result.
"""

import json
import mmap
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import AudimaxError
from engine.models.tensors import Tensor, pickled_tensors, safe_tensors

# In order of preference. Large models come in numbered shards.
WEIGHT_FILES = ("model.safetensors", "model-*.safetensors", "pytorch_model.bin", "pytorch_model-*.bin")


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config: dict[str, Any] = self.json("config.json")
        self._maps: list[mmap.mmap] = []
        self._tensors: dict[str, Tensor] = {}
        paths = next((found for pattern in WEIGHT_FILES if (found := sorted(folder.glob(pattern)))), None)
        if paths is None:
            raise AudimaxError("it has neither model.safetensors nor pytorch_model.bin")
        for path in paths:
            with path.open("rb") as file:
                self._maps.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                read = safe_tensors if path.suffix == ".safetensors" else pickled_tensors
                self._tensors |= read(file, self._maps[-1])

    def json(self, name: str) -> Any:
        return json.loads(self.file(name).read_bytes())

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise AudimaxError(f"it has no {name}")
        return self.folder / name

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._tensors:
            raise AudimaxError(f"its weights lack {name}")
        return self._tensors[name]

    def get(self, name: str, default: Tensor) -> Tensor:
        return self._tensors.get(name, default)

    def first(self, *names: str) -> Tensor:
        """Tied weights are saved under only one of their names."""
        return self[next((name for name in names if name in self), names[0])]

    def stacked(self, names: list[str]) -> Tensor:
        stack = np.concatenate([self[name] for name in names])
        self.release()
        return stack

    def release(self) -> None:
        """Give back the pages read so far. They are read again if needed."""
        if hasattr(mmap, "MADV_DONTNEED"):
            for mapped in self._maps:
                mapped.madvise(mmap.MADV_DONTNEED)
