"""T5, Flan-T5 and MADLAD-400."""

from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec
from sentencepiece import SentencePieceProcessor

from engine.models.checkpoint import Checkpoint
from engine.models.families.layers import ACTIVATIONS, set_attention, set_linear, set_norm


def build(weights: Checkpoint) -> Any:
    config = weights.config
    feed_forward = config.get("feed_forward_proj", "relu")
    activation = "gelu_new" if feed_forward == "gated-gelu" else feed_forward.removeprefix("gated-")
    spec = TransformerSpec.from_config(
        (config["num_layers"], config.get("num_decoder_layers") or config["num_layers"]),
        config["num_heads"],
        pre_norm=True,
        activation=ACTIVATIONS[activation],
        ffn_glu=feed_forward.startswith("gated-"),
        relative_attention_bias=True,
        rms_norm=True,
    )
    shared = weights.first("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = shared
    spec.decoder.projection.weight = weights.get("lm_head.weight", shared)
    if config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
        spec.decoder.scale_outputs = config["d_model"] ** -0.5
    _set_stack(spec.encoder, weights, "encoder")
    _set_stack(spec.decoder, weights, "decoder")

    pieces = SentencePieceProcessor(str(weights.file("spiece.model")))
    tokens = pieces.id_to_piece(list(range(len(pieces))))
    # The rows past the last piece belong to pre-training's sentinels, or to nothing.
    tokens += [f"<extra_id_{number}>" for number in range(len(shared) - len(tokens))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token = tokens[config.get("pad_token_id", 0)]
    spec.config.decoder_start_token = tokens[config.get("decoder_start_token_id", 0)]
    spec.register_file(str(weights.file("spiece.model")))
    return spec


def _set_stack(spec: Any, weights: Checkpoint, stack: str) -> None:
    spec.scale_embeddings = False
    set_norm(spec.layer_norm, weights, f"{stack}.final_layer_norm")
    position_bias = weights[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    max_distance = np.int32(weights.config.get("relative_attention_max_distance", 128))
    for number, layer in enumerate(spec.layer):
        block = f"{stack}.block.{number}.layer"
        attentions = [(layer.self_attention, "SelfAttention")]
        if stack == "decoder":
            attentions.append((layer.attention, "EncDecAttention"))
        for place, (attention, kind) in enumerate(attentions):
            attention.queries_scale = 1.0
            set_attention(attention, weights, *(f"{block}.{place}.{kind}.{part}" for part in "qkvo"))
            set_norm(attention.layer_norm, weights, f"{block}.{place}.layer_norm")
        layer.self_attention.relative_attention_bias = position_bias
        layer.self_attention.relative_attention_max_distance = max_distance

        ffn = f"{block}.{len(attentions)}"
        if hasattr(layer.ffn, "linear_0_noact"):
            set_linear(layer.ffn.linear_0, weights, f"{ffn}.DenseReluDense.wi_0")
            set_linear(layer.ffn.linear_0_noact, weights, f"{ffn}.DenseReluDense.wi_1")
        else:
            set_linear(layer.ffn.linear_0, weights, f"{ffn}.DenseReluDense.wi")
        set_linear(layer.ffn.linear_1, weights, f"{ffn}.DenseReluDense.wo")
        set_norm(layer.ffn.layer_norm, weights, f"{ffn}.layer_norm")
