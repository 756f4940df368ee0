"""Instruction-tuned language models of Llama's design: Qwen 2.5, EuroLLM, SmolLM2."""

from typing import Any

from ctranslate2.specs import TransformerDecoderModelSpec

from engine.errors import AudimaxError
from engine.models.checkpoint import Checkpoint
from engine.models.families.layers import (
    ACTIVATIONS,
    set_attention,
    set_linear,
    set_norm,
    tokenizer_vocabulary,
)


def build(weights: Checkpoint) -> Any:
    config = weights.config
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        raise AudimaxError("models with scaled rotary positions need CTranslate2's own converter")
    heads = config["num_attention_heads"]
    shared_heads = config.get("num_key_value_heads", heads)
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        activation=ACTIVATIONS[config["hidden_act"]],
        pre_norm=True,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=rope.get("rope_theta") or config.get("rope_theta", 10_000),
        num_heads_kv=None if shared_heads == heads else shared_heads,
    )
    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.embeddings.weight = weights["model.embed_tokens.weight"]
    decoder.projection.weight = weights.first("lm_head.weight", "model.embed_tokens.weight")
    set_norm(decoder.layer_norm, weights, "model.norm")
    for number, layer in enumerate(decoder.layer):
        name = f"model.layers.{number}"
        set_attention(layer.self_attention, weights, *(f"{name}.self_attn.{part}_proj" for part in "qkvo"))
        set_norm(layer.self_attention.layer_norm, weights, f"{name}.input_layernorm")
        set_linear(layer.ffn.linear_0, weights, f"{name}.mlp.gate_proj")
        set_linear(layer.ffn.linear_0_noact, weights, f"{name}.mlp.up_proj")
        set_linear(layer.ffn.linear_1, weights, f"{name}.mlp.down_proj")
        set_norm(layer.ffn.layer_norm, weights, f"{name}.post_attention_layernorm")

    tokens = tokenizer_vocabulary(weights)
    spec.register_vocabulary(tokens + [f"<extra_id_{n}>" for n in range(config["vocab_size"] - len(tokens))])
    about = weights.json("tokenizer_config.json")
    for name in ("bos_token", "eos_token", "unk_token"):
        token = about.get(name) or about["eos_token"]
        setattr(spec.config, name, token["content"] if isinstance(token, dict) else token)
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    for name in ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja"):
        if (weights.folder / name).is_file():
            spec.register_file(str(weights.folder / name))
    return spec
