"""A translation model laid out a second time, as an encoder and a decoder that reads a prefix in parallel.

CTranslate2's Translator spends a whole decoder step on each token of a forced prefix, which is
most of a live pass. Its Whisper runs any Transformer decoder on a given encoder output, and reads a
prompt in one pass, under the rules that engine/models/prefix.py describes. So the ids here are:
the start, the model's own tokens, no-timestamps, and stand-ins for the commonest tokens.
"""

from typing import Any

import numpy as np
from ctranslate2.specs import TransformerEncoderModelSpec, WhisperSpec

from engine.models.prefix import NO_TIMESTAMPS, START
from engine.models.tensors import widened

STAND_INS = 2048
LONGEST_SOURCE = 1024


def split(spec: Any) -> dict[str, Any]:
    """Take a TransformerSpec apart. Returns the two halves by the names of their folders."""
    tokens = spec._vocabularies["target"][0]
    encoder = TransformerEncoderModelSpec(spec.encoder)
    encoder.register_vocabulary(tokens)

    decoder = spec.decoder
    embeddings = decoder.embeddings.weight
    common = embeddings[:STAND_INS]
    blank = np.zeros_like(embeddings[:1])
    start = (
        blank
        if decoder.start_from_zero_embedding
        else embeddings[[tokens.index(spec.config.decoder_start_token)]]
    )
    decoder.start_from_zero_embedding = False
    decoder.embeddings.weight = np.concatenate([start, embeddings, blank, common])
    added = (1, 1 + len(common))
    bias = decoder.projection.bias if decoder.projection.has_bias() else np.zeros(len(tokens), np.float32)
    # The added ids are only ever read: their bias keeps them from being written.
    decoder.projection.bias = np.pad(widened(bias), added, constant_values=-1e4)
    decoder.projection.weight = np.pad(decoder.projection.weight, (added, (0, 0)))

    for layer in decoder.layer:
        if hasattr(layer.self_attention, "relative_attention_bias"):
            _position_bias_as_keys(layer.self_attention)

    whisper = WhisperSpec(1, 1, 1, 1)
    whisper.decoder = decoder
    _fill_unused(whisper.encoder, embeddings.shape[1])
    renamed = ["<|endoftext|>" if token == "</s>" else token for token in tokens]
    whisper.register_vocabulary([START, *renamed, NO_TIMESTAMPS, *(f"<|{i}|>" for i in range(len(common)))])
    return {"encoder": encoder, "decoder": whisper}


def _position_bias_as_keys(attention: Any) -> None:
    """CTranslate2 looks T5's position bias up at the wrong distances in a prompt, but not relative keys.

    So each head gets a few more dimensions, in which its query is constant and picks that head's
    bias out of a relative key. The attention's scores stay what they were.
    """
    bias, reach = widened(attention.relative_attention_bias), int(attention.relative_attention_max_distance)
    del attention.relative_attention_bias, attention.relative_attention_max_distance
    buckets, heads = bias.shape
    fused, output = attention.linear
    size = len(fused.weight) // 3 // heads
    more = -(-heads // 8) * 8
    width = fused.weight.shape[1]
    fused.weight = np.pad(fused.weight.reshape(-1, size, width), ((0, 0), (0, more), (0, 0))).reshape(
        -1, width
    )
    output.weight = np.pad(output.weight.reshape(width, -1, size), ((0, 0), (0, 0), (0, more))).reshape(
        width, -1
    )
    constants = np.zeros((3, heads, size + more), np.float32)
    constants[0, :, size : size + heads] = np.eye(heads)
    fused.bias = constants.ravel()

    # T5's buckets: one for each short distance, then ever wider ones.
    distances, exact = np.arange(reach, -1, -1), buckets // 2
    far = exact + np.log(np.maximum(distances, exact) / exact) / np.log(reach / exact) * (buckets - exact)
    keys = np.zeros((2 * reach + 1, size + more), np.float32)
    keys[: reach + 1, size : size + heads] = bias[
        np.where(distances < exact, distances, far.clip(max=buckets - 1).astype(int))
    ]
    vars(attention)["relative_position_keys"] = keys


def _fill_unused(encoder: Any, width: int) -> None:
    """It never runs, but its shapes tell CTranslate2 that an input is encoded already."""
    encoder.conv1.weight = np.zeros((width, 1, 3), np.float32)
    encoder.conv2.weight = np.zeros((1, width, 3), np.float32)
    encoder.position_encodings.encodings = np.zeros((LONGEST_SOURCE, width), np.float32)
    [layer] = encoder.layer
    for linear in (*layer.self_attention.linear, layer.ffn.linear_0, layer.ffn.linear_1):
        linear.weight = np.zeros((4, width), np.float32)
    for norm in (encoder.layer_norm, layer.self_attention.layer_norm, layer.ffn.layer_norm):
        norm.gamma = norm.beta = np.zeros(width, np.float32)
