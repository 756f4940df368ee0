"""Marian (OPUS-MT) and M2M100: the original Transformer, with positions that are computed, not learnt."""

import math
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec

from engine.errors import AudimaxError
from engine.models.catalogue import M2M100_LANGUAGES
from engine.models.checkpoint import Checkpoint
from engine.models.families.layers import ACTIVATIONS, by_id, set_stack
from engine.models.tensors import Tensor


def build_marian(weights: Checkpoint) -> Any:
    config = weights.config
    if not config.get("share_encoder_decoder_embeddings", True):
        raise AudimaxError("Marian models with separate source and target vocabularies are not supported")
    # The last token, <pad>, was added only to start the decoder from zeros, which CTranslate2 does itself.
    tokens = by_id(weights.json("vocab.json"))
    if tokens[-1] == "<pad>":
        tokens.pop()
    half = config["d_model"] // 2
    positions = _positions(0, config["max_position_embeddings"], 10_000.0 ** (-np.arange(half) / half))
    spec = _build(weights, tokens, positions, pre_norm=False)
    spec.decoder.start_from_zero_embedding = True
    if "final_logits_bias" in weights and weights["final_logits_bias"].any():
        spec.decoder.projection.bias = weights["final_logits_bias"][0, : len(tokens)]
    for name in ("source.spm", "target.spm", "tokenizer_config.json"):
        spec.register_file(str(weights.file(name)))
    return spec


def build_m2m100(weights: Checkpoint) -> Any:
    config = weights.config
    tokens = by_id(weights.json("vocab.json")) + [f"__{code}__" for code in M2M100_LANGUAGES]
    tokens += [f"madeupword{number}" for number in range(config["vocab_size"] - len(tokens))]
    half = config["d_model"] // 2
    # fairseq counts positions from just after the padding token's id.
    first = config.get("pad_token_id", 1) + 1
    frequencies = 10_000.0 ** (-np.arange(half) / (half - 1))
    spec = _build(weights, tokens, _positions(first, config["max_position_embeddings"], frequencies), True)
    spec.register_file(str(weights.file("sentencepiece.bpe.model")))
    return spec


def _positions(first: int, count: int, frequencies: Tensor) -> Tensor:
    angles = np.outer(np.arange(first, first + count), frequencies)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def _build(weights: Checkpoint, tokens: list[str], positions: Tensor, pre_norm: bool) -> Any:
    config = weights.config
    spec = TransformerSpec.from_config(
        (config["encoder_layers"], config["decoder_layers"]),
        config["encoder_attention_heads"],
        pre_norm=pre_norm,
        activation=ACTIVATIONS[config["activation_function"]],
    )
    tied = ("model.shared.weight", "model.encoder.embed_tokens.weight", "lm_head.weight")
    shared = weights.first(*tied)[: len(tokens)]
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = shared
    spec.decoder.projection.weight = shared
    for stack, name in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.scale_embeddings = math.sqrt(config["d_model"]) if config.get("scale_embedding") else 1.0
        stack.position_encodings.encodings = positions
        set_stack(stack, weights, name)
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.decoder_start_token = "</s>"
    return spec
