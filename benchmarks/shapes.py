"""Models of the default ones' shapes with random weights, for timing a card that cannot reach the hub.

They say nothing of accuracy. Only the tokenizers are real: `--whisper` and `--t5` name converted models,
such as whisper-tiny and t5-small, of which tokenizer.json, config.json and spiece.model are read.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from engine.models.convert import convert

WHISPERS = {"turbo": (1280, 20, 32, 4, 128), "small": (768, 12, 12, 12, 80)}
"""Width, heads, layers of the encoder and of the decoder, mel bands."""
WHISPER_TOKENS, MADLAD_TOKENS = 51_865, 256_000


def whisper(source, real, width, heads, encoder_layers, decoder_layers, bands):
    shapes = {
        "encoder.conv1": (width, bands, 3),
        "encoder.conv2": (width, width, 3),
        "encoder.embed_positions": (1500, width),
        "decoder.embed_positions": (448, width),
        "decoder.embed_tokens": (WHISPER_TOKENS, width),
    }
    config = {"model_type": "whisper", "vocab_size": WHISPER_TOKENS}
    for stack, count in (("encoder", encoder_layers), ("decoder", decoder_layers)):
        config |= {f"{stack}_layers": count, f"{stack}_attention_heads": heads}
        shapes[f"{stack}.layer_norm"] = (width,)
        for layer in (f"{stack}.layers.{number}" for number in range(count)):
            shapes |= {f"{layer}.fc1": (4 * width, width), f"{layer}.fc2": (width, 4 * width)}
            shapes[f"{layer}.final_layer_norm"] = (width,)
            for attention in ("self_attn", "encoder_attn")[: 1 + (stack == "decoder")]:
                shapes |= {f"{layer}.{attention}.{k}_proj": (width, width) for k in ("q", "k", "v", "out")}
                shapes[f"{layer}.{attention}_layer_norm"] = (width,)
    known = json.loads((real / "config.json").read_bytes())
    generation = {
        "suppress_tokens": known["suppress_ids"],
        "lang_to_id": dict(enumerate(known["lang_ids"])),
        "alignment_heads": [[decoder_layers - 1, head] for head in range(6)],
    }
    (source / "generation_config.json").write_text(json.dumps(generation))
    (source / "preprocessor_config.json").write_text("{}")
    shutil.copy(real / "tokenizer.json", source)
    biases = {f"model.{name}.bias": shape[:1] for name, shape in shapes.items() if "embed" not in name}
    return config, biases | {f"model.{name}.weight": shape for name, shape in shapes.items()}


def madlad(source, real, layers):
    width, heads, inner, hidden = 1024, 16, 2048, 8192
    shapes = {"shared": (MADLAD_TOKENS, width), "lm_head": (MADLAD_TOKENS, width)}
    for stack, kinds in (("encoder", ["SelfAttention"]), ("decoder", ["SelfAttention", "EncDecAttention"])):
        shapes[f"{stack}.final_layer_norm"] = (width,)
        shapes[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"] = (32, heads)
        for block in (f"{stack}.block.{number}.layer" for number in range(layers)):
            for place, kind in enumerate(kinds):
                shapes |= {f"{block}.{place}.{kind}.{part}": (inner, width) for part in "qkv"}
                shapes[f"{block}.{place}.{kind}.o"] = (width, inner)
            shapes |= {f"{block}.{place}.layer_norm": (width,) for place in range(len(kinds) + 1)}
            dense = f"{block}.{len(kinds)}.DenseReluDense"
            shapes |= {f"{dense}.wi_0": (hidden, width), f"{dense}.wi_1": (hidden, width)}
            shapes[f"{dense}.wo"] = (width, hidden)
    shutil.copy(real / "spiece.model", source)
    config = {"model_type": "t5", "d_model": width, "num_layers": layers, "num_heads": heads}
    config |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    return config, {f"{name}.weight": shape for name, shape in shapes.items()}


def build(folder, describe, *arguments):
    chance = np.random.default_rng(0)
    pool = chance.normal(0, 0.02, 1_000_003).astype("f2")

    def tensor(name, shape):
        if len(shape) == 1:
            return np.full(shape, name.endswith("weight"), "f2")
        return np.resize(np.roll(pool, chance.integers(len(pool))), shape)

    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        config, shapes = describe(Path(scratch), *arguments)
        Path(scratch, "config.json").write_text(json.dumps(config))
        save_file(
            {name: tensor(name, shape) for name, shape in shapes.items()}, Path(scratch, "model.safetensors")
        )
        convert(Path(scratch), folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets turbo/, small/ and madlad/")
    parser.add_argument("--whisper", type=Path, required=True)
    parser.add_argument("--t5", type=Path, required=True)
    parser.add_argument("--most-layers", type=int, default=32, help="fewer, to try this on a processor")
    options = parser.parse_args()
    for name, (width, heads, *layers, bands) in WHISPERS.items():
        layers = [min(count, options.most_layers) for count in layers]
        build(options.folder / name, whisper, options.whisper, width, heads, *layers, bands)
    build(options.folder / "madlad", madlad, options.t5, min(32, options.most_layers))


if __name__ == "__main__":
    main()
