from itertools import product
from typing import Any

from ctranslate2.specs import WhisperSpec

from engine.models.checkpoint import Checkpoint
from engine.models.families.layers import set_linear, set_stack, tokenizer_vocabulary


def build(weights: Checkpoint) -> Any:
    config = weights.config
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    set_linear(spec.encoder.conv1, weights, "model.encoder.conv1")
    set_linear(spec.encoder.conv2, weights, "model.encoder.conv2")
    for stack, name in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        set_stack(stack, weights, name)
    spec.decoder.embeddings.weight = weights.first("model.decoder.embed_tokens.weight", "proj_out.weight")
    spec.decoder.projection.weight = weights.first("proj_out.weight", "model.decoder.embed_tokens.weight")

    tokens = tokenizer_vocabulary(weights)
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + timestamps)

    generation = weights.json("generation_config.json")
    spec.config.suppress_ids = generation.get("suppress_tokens", [])
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    upper_heads = list(product(range(layers // 2, layers), range(heads)))
    spec.config.alignment_heads = generation.get("alignment_heads") or upper_heads
    for name in ("tokenizer.json", "preprocessor_config.json"):
        spec.register_file(str(weights.file(name)))
    return spec
