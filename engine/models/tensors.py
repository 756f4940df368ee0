"""The tensors in a safetensors file or a PyTorch pickle, as read-only views of the mapped file."""

import json
import math
import mmap
import pickle
import struct
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[Any]

# NumPy has no bfloat16: it stays in these integers until it is `widened`.
BFLOAT16 = np.dtype("<u2")
SAFE_TYPES: dict[str, np.dtype[Any]] = {"F32": np.dtype("<f4"), "F16": np.dtype("<f2"), "BF16": BFLOAT16}
STORAGE_TYPES: dict[str, np.dtype[Any]] = {
    "FloatStorage": np.dtype("<f4"),
    "HalfStorage": np.dtype("<f2"),
    "BFloat16Storage": BFLOAT16,
    "LongStorage": np.dtype("<i8"),
}


def _view(mapped: mmap.mmap, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Tensor:
    return np.frombuffer(mapped, dtype, math.prod(shape), offset).reshape(shape)


def widened(values: Tensor) -> Tensor:
    """A copy in float32."""
    if values.dtype == BFLOAT16:
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)


def safe_tensors(file: IO[bytes], mapped: mmap.mmap) -> dict[str, Tensor]:
    start = 8 + int.from_bytes(mapped[:8], "little")
    if start > len(mapped):
        raise ValueError("the weights are not a safetensors file")
    return {
        name: _view(mapped, start + entry["data_offsets"][0], SAFE_TYPES[entry["dtype"]], entry["shape"])
        for name, entry in json.loads(mapped[8:start]).items()
        if name != "__metadata__" and entry["dtype"] in SAFE_TYPES
    }


@dataclass
class _Pickled:
    """Stands in for a tensor until the place of its storage in the file is known."""

    storage: str
    dtype: np.dtype[Any]
    first: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def view(self, mapped: mmap.mmap, storage_offset: int) -> Tensor:
        # Dimensions from the slowest to the fastest, so that a transposed tensor is read rightly.
        order = sorted(range(len(self.shape)), key=lambda axis: -self.strides[axis])
        stored_shape = tuple(self.shape[axis] for axis in order)
        offset = storage_offset + self.first * self.dtype.itemsize
        return _view(mapped, offset, self.dtype, stored_shape).transpose(np.argsort(order))


class _Unpickler(pickle.Unpickler):
    """Builds tensors and dictionaries only: a pickle that names any other code is refused."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.storage_types: dict[str, np.dtype[Any]] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda key, first, shape, strides, *_: _Pickled(
                key, self.storage_types[key], first, shape, strides
            )
        if module == "torch" and name in STORAGE_TYPES:
            return name
        raise pickle.UnpicklingError(f"the weights ask to run {module}.{name}, which is refused")

    def persistent_load(self, pid: Any) -> str:
        _, storage_type, key, *_ = pid
        self.storage_types[key] = STORAGE_TYPES[storage_type]
        return str(key)


def pickled_tensors(file: IO[bytes], mapped: mmap.mmap) -> dict[str, Tensor]:
    tensors, offsets = _zipped(file, mapped) if mapped[:2] == b"PK" else _unzipped(file, mapped)
    return {name: tensor.view(mapped, offsets[tensor.storage]) for name, tensor in tensors.items()}


def _zipped(file: IO[bytes], mapped: mmap.mmap) -> tuple[dict[str, _Pickled], dict[str, int]]:
    """Since PyTorch 1.6: an uncompressed archive with the pickle and a member for each storage."""
    archive = zipfile.ZipFile(file)
    members = {member.filename.rpartition("/")[2]: member for member in archive.infolist()}
    offsets = {}
    for key, member in members.items():
        name_length, extra_length = struct.unpack_from("<HH", mapped, member.header_offset + 26)
        offsets[key] = member.header_offset + 30 + name_length + extra_length
    return _Unpickler(archive.open(members["data.pkl"])).load(), offsets


def _unzipped(file: IO[bytes], mapped: mmap.mmap) -> tuple[dict[str, _Pickled], dict[str, int]]:
    """Before 1.6: three pickles of preamble, the tensors, the storages' keys, then each with its length."""
    for _ in range(3):
        _Unpickler(file).load()
    unpickler = _Unpickler(file)
    tensors = unpickler.load()
    keys = _Unpickler(file).load()
    offsets, position = {}, file.tell()
    for key in keys:
        offsets[key] = position + 8
        count = int.from_bytes(mapped[position : position + 8], "little")
        position += 8 + count * unpickler.storage_types[key].itemsize
    return tensors, offsets
