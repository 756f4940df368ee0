"""STAND-INS for the default models, for timing a card that cannot reach the hub. Not for accuracy.

Each has the shape, and so the cost, of a default model, but computes what whisper-tiny or t5-small does. The
small model's weights sit in a corner of the large one. The rest are random where a layer reads, and zero
where it would write. So the whole engine runs on real text, with real token counts.

    python benchmarks/shapes.py pack PACKED           where the hub can be reached
    python benchmarks/shapes.py build PACKED FOLDER   on the card's machine
    HF_HUB_OFFLINE=1 AUDIMAX_MODELS_DIR=FOLDER audimax doctor --halls 100 --to de,fr,ro
"""

import argparse
import json
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
from safetensors.numpy import save_file

from engine.models import prefix, store
from engine.models.checkpoint import Checkpoint
from engine.models.convert import convert
from engine.models.download import download, locate
from engine.models.tensors import widened

TINY, T5 = "openai/whisper-tiny", "google-t5/t5-small"
PEER = "turbo for faster-whisper"
# The small model, and the large one's width and its layers in the encoder and the decoder.
STAND_INS = {
    "openai/whisper-large-v3-turbo": (TINY, 1280, 32, 4),
    PEER: (TINY, 1280, 32, 4),
    "openai/whisper-small": (TINY, 768, 12, 12),
    "Helsinki-NLP/opus-mt-en-de": (T5, 512, 6, 6),
    "Helsinki-NLP/opus-mt-tc-big-en-fr": (T5, 1024, 6, 6),
    "Helsinki-NLP/opus-mt-tc-big-en-ro": (T5, 1024, 6, 6),
}
WRITES = re.compile(r"(out_proj|fc2|conv2|\.o|\.wo)\.(weight|bias)$")
HEAD = 64


def pack(options):
    """In int8, with the small files."""
    options.packed.mkdir(parents=True, exist_ok=True)
    for name in (TINY, T5):
        with tempfile.TemporaryDirectory() as scratch:
            download(name, *locate(name, None), Path(scratch), lambda _: None)
            small = (path for path in Path(scratch).iterdir() if path.suffix != ".safetensors")
            arrays = {f"file {path.name}": np.fromfile(path, "u1") for path in small}
            weights = Checkpoint(Path(scratch))
            for key in weights._tensors:
                arrays[key] = tensor = widened(weights[key])
                if tensor.ndim == 2 and not re.search("positions|bias", key):
                    scale = arrays[f"scale {key}"] = np.abs(tensor).max(axis=1, keepdims=True) / 127
                    arrays[key] = np.rint(tensor / scale).astype("i1")
        np.savez_compressed(options.packed / f"{Path(name).name}.npz", **arrays)


def enlarged(name, tensor, narrow, wide, noise):
    """The stream between the layers holds as many copies of the small model's as fit."""
    copies = wide // narrow
    if "relative_attention_bias" in name:
        return np.pad(tensor, ((0, 0), (0, (wide - narrow) // HEAD)))
    if "embed" in name or "shared" in name:
        return np.pad(np.tile(tensor, copies), ((0, 0), (0, wide % narrow)))
    shape = [size // narrow * wide if size % narrow == 0 else size for size in tensor.shape]
    if WRITES.search(name):
        tensor, large = np.concatenate([tensor] * copies), np.zeros(shape, "f2")
    elif tensor.ndim == 1:
        large = np.zeros(shape, "f2")
        if name.endswith("norm.weight"):  # the zeros after the copies lower the variance
            tensor = tensor * (copies * narrow / wide) ** 0.5
        if name == "decoder.final_layer_norm.weight":  # T5 divides its output by the root of its width
            tensor = tensor * (wide / narrow) ** 0.5
    else:
        large = np.resize(noise, shape)
        large[: len(tensor)] = 0
    large[tuple(map(slice, tensor.shape))] = tensor
    return large


def checkpoint(packed, source, wide, layers):
    arrays = dict(np.load(packed))
    for name in [name for name in arrays if name.startswith("file ")]:
        arrays.pop(name).tofile(source / name.removeprefix("file "))
    config = json.loads((source / "config.json").read_bytes())
    noise = np.random.default_rng(0).normal(0, 0.02, 1_000_003).astype("f2")
    tensors = {
        name: enlarged(name, each * arrays.get(f"scale {name}", 1), config["d_model"], wide, noise).astype(
            "f2"
        )
        for name, each in arrays.items()
        if not name.startswith("scale ")
    }
    for stack, count in zip(("encoder", "decoder"), layers, strict=True):
        first = {name: each for name, each in tensors.items() if f"{stack}.layers.0." in name}
        for number in range(config.get(f"{stack}_layers", count), count):
            for name, each in first.items():
                tensors[name.replace(".0.", f".{number}.")] = (
                    np.zeros_like(each) if WRITES.search(name) else each
                )
        config |= {f"{stack}_layers": count, f"{stack}_attention_heads": wide // HEAD}
    (source / "config.json").write_text(json.dumps(config | {"d_model": wide, "num_heads": wide // HEAD}))
    save_file(tensors, source / "model.safetensors")


def build_one(options, name):
    small, wide, *layers = STAND_INS[name]
    folder = options.folder / store._key(name)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        layers = [min(count, options.most_layers) if small == TINY else count for count in layers]
        checkpoint(options.packed / f"{Path(small).name}.npz", Path(scratch), wide, layers)
        with patch.object(prefix, "rearrange", (lambda _: None) if name == PEER else prefix.rearrange):
            family = convert(Path(scratch), folder)
    (folder / store.MANIFEST).write_bytes(
        msgspec.json.encode(store.Manifest(name, "stand-in", family, store.FORMAT))
    )
    return folder


def build(options):
    names = [name for name, (small, *_) in STAND_INS.items() if re.search(options.only, f"{small} {name}")]
    with ProcessPoolExecutor() as pool:
        print(*pool.map(build_one, [options] * len(names), names), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    packing, building = commands.add_parser("pack"), commands.add_parser("build")
    for command, run in ((packing, pack), (building, build)):
        command.add_argument("packed", type=Path)
        command.set_defaults(run=run)
    building.add_argument("folder", type=Path, help="not the folder of your real models")
    building.add_argument("--only", default="", help="a pattern for the models' names")
    building.add_argument("--most-layers", type=int, default=32, help="fewer, to try this on a processor")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
