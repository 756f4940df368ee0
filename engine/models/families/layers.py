"""Whisper, Marian and M2M100 name their layers alike."""

from typing import Any

import numpy as np
from ctranslate2.specs.common_spec import Activation

from engine.models.checkpoint import Checkpoint

ACTIVATIONS = {
    "gelu": Activation.GELU,
    "gelu_new": Activation.GELUTanh,
    "relu": Activation.RELU,
    "silu": Activation.SWISH,
    "swish": Activation.SWISH,
}


def set_linear(spec: Any, weights: Checkpoint, *names: str) -> None:
    """Several names are fused into one matrix, with zeros for those that have no bias."""
    matrices = [f"{name}.weight" for name in names]
    spec.weight = weights.stacked(matrices) if len(names) > 1 else weights[matrices[0]]
    if any(f"{name}.bias" in weights for name in names):
        zeros = np.zeros(len(weights[matrices[0]]), spec.weight.dtype)
        spec.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])


def set_norm(spec: Any, weights: Checkpoint, name: str) -> None:
    spec.gamma = weights[f"{name}.weight"]
    if f"{name}.bias" in weights:
        spec.beta = weights[f"{name}.bias"]


def set_attention(spec: Any, weights: Checkpoint, query: str, key: str, value: str, output: str) -> None:
    """Self-attention has two matrices and attention to the encoder three."""
    groups = [(query, key, value)] if len(spec.linear) == 2 else [(query,), (key, value)]
    for linear, names in zip(spec.linear, [*groups, (output,)], strict=True):
        set_linear(linear, weights, *names)


def set_stack(spec: Any, weights: Checkpoint, stack: str) -> None:
    if hasattr(spec, "layer_norm"):
        set_norm(spec.layer_norm, weights, f"{stack}.layer_norm")
    for number, layer in enumerate(spec.layer):
        name = f"{stack}.layers.{number}"
        for attribute, part in (("self_attention", "self_attn"), ("attention", "encoder_attn")):
            if attention := getattr(layer, attribute, None):
                projections = (f"{name}.{part}.{kind}_proj" for kind in ("q", "k", "v", "out"))
                set_attention(attention, weights, *projections)
                set_norm(attention.layer_norm, weights, f"{name}.{part}_layer_norm")
        set_linear(layer.ffn.linear_0, weights, f"{name}.fc1")
        set_linear(layer.ffn.linear_1, weights, f"{name}.fc2")
        set_norm(layer.ffn.layer_norm, weights, f"{name}.final_layer_norm")


def by_id(ids: dict[str, int]) -> list[str]:
    return sorted(ids, key=ids.__getitem__)


def tokenizer_vocabulary(weights: Checkpoint) -> list[str]:
    tokenizer = weights.json("tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    return by_id(tokenizer["model"]["vocab"] | added)
