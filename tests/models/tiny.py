"""Seeded random checkpoints of each family, in the Hugging Face layout, written without PyTorch.

benchmarks/translation_families.py runs the same checkpoints in transformers and records its answers.
"""

import io
import json
import zlib

import numpy as np
import sentencepiece
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

FAMILIES = ("marian", "m2m_100", "t5", "madlad", "qwen2")
SOURCE, TARGET = "the field is not finite", "der körper ist nicht endlich"
WIDTH, HEADS, INNER, LAYERS = 32, 4, 48, 2
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def write(family, folder):
    folder.mkdir(parents=True)
    build = {"marian": _marian, "m2m_100": _m2m100, "qwen2": _qwen2}.get(family, _t5)
    config, shapes, files = build(family, folder)
    for name, content in (files | {"config.json": config}).items():
        (folder / name).write_text(json.dumps(content))
    tensors = {name: _random(name, shape) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def _random(name, shape):
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if len(shape) == 1:
        return (values / 7 + ("norm" in name and name.endswith("weight"))).astype(np.float32)
    # Each row is a multiple of integers up to 127, so that int8 holds it exactly.
    return (np.rint(127 * values / np.abs(values).max(axis=1, keepdims=True)) / 300).astype(np.float32)


def _pieces(path, **options):
    model = io.BytesIO()
    text = iter([SOURCE, TARGET, "translate English to German: OK"])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=text, model_writer=model, model_type="bpe", vocab_size=48, minloglevel=2, **options
    )
    path.write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(str(path))
    return [pieces.id_to_piece(number) for number in range(len(pieces))]


def _bart(tokens, **config):
    shapes = {"model.shared.weight": (tokens, WIDTH)}
    for stack in ("encoder", "decoder"):
        config |= {f"{stack}_layers": LAYERS, f"{stack}_attention_heads": HEADS, f"{stack}_ffn_dim": INNER}
        parts = {"layer_norm": (WIDTH,)} if config["model_type"] == "m2m_100" else {}
        for layer in (f"layers.{number}" for number in range(LAYERS)):
            parts |= {f"{layer}.fc1": (INNER, WIDTH), f"{layer}.fc2": (WIDTH, INNER)}
            parts[f"{layer}.final_layer_norm"] = (WIDTH,)
            for attention in ("self_attn", "encoder_attn")[: 1 + (stack == "decoder")]:
                parts |= {
                    f"{layer}.{attention}.{kind}_proj": (WIDTH, WIDTH) for kind in ("q", "k", "v", "out")
                }
                parts[f"{layer}.{attention}_layer_norm"] = (WIDTH,)
        for part, shape in parts.items():
            shapes |= {f"model.{stack}.{part}.weight": shape, f"model.{stack}.{part}.bias": shape[:1]}
    common = {"d_model": WIDTH, "vocab_size": tokens, "max_position_embeddings": 256, "scale_embedding": True}
    return config | common, shapes


def _marian(family, folder):
    pieces = _pieces(folder / "source.spm")
    _pieces(folder / "target.spm")
    tokens = ["</s>", "<unk>", *pieces[3:], ">>deu<<", "<pad>"]
    last = len(tokens) - 1
    ids = {"eos_token_id": 0, "pad_token_id": last, "decoder_start_token_id": last}
    config, shapes = _bart(len(tokens), model_type=family, activation_function="swish", **ids)
    files = {
        "vocab.json": {token: number for number, token in enumerate(tokens)},
        "tokenizer_config.json": {"source_lang": "en", "target_lang": "de"},
    }
    return config, shapes | {"final_logits_bias": (1, len(tokens))}, files


def _m2m100(family, folder):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *_pieces(folder / "sentencepiece.bpe.model")[3:]]
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
    config, shapes = _bart(len(tokens) + 100 + 8, model_type=family, activation_function="relu", **ids)
    return config, shapes, {"vocab.json": {token: number for number, token in enumerate(tokens)}}


def _t5(family, folder):
    madlad = family == "madlad"
    if madlad:
        tokens = _pieces(folder / "spiece.model", user_defined_symbols=["<2en>", "<2de>"])
    else:
        tokens = _pieces(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    config = {
        "model_type": "t5",
        "vocab_size": len(tokens),
        "d_model": WIDTH,
        "d_ff": INNER,
        "num_layers": LAYERS,
    }
    # As in MADLAD-400, the heads together are wider than the model.
    config |= {"num_heads": HEADS, "d_kv": 16, "decoder_start_token_id": 0}
    shapes = {"shared.weight": (len(tokens), WIDTH)}
    if madlad:
        config |= {
            "feed_forward_proj": "gated-gelu",
            "tie_word_embeddings": False,
            "pad_token_id": 1,
            "eos_token_id": 2,
        }
        shapes["lm_head.weight"] = (len(tokens), WIDTH)
    for stack, attentions in (
        ("encoder", ["SelfAttention"]),
        ("decoder", ["SelfAttention", "EncDecAttention"]),
    ):
        shapes[f"{stack}.final_layer_norm.weight"] = (WIDTH,)
        shapes[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"] = (32, HEADS)
        for block in (f"{stack}.block.{number}.layer" for number in range(LAYERS)):
            for place, kind in enumerate(attentions):
                shapes |= {f"{block}.{place}.{kind}.{part}.weight": (16 * HEADS, WIDTH) for part in "qkv"}
                shapes[f"{block}.{place}.{kind}.o.weight"] = (WIDTH, 16 * HEADS)
            shapes |= {f"{block}.{place}.layer_norm.weight": (WIDTH,) for place in range(len(attentions) + 1)}
            ffn = f"{block}.{len(attentions)}.DenseReluDense"
            shapes |= {
                f"{ffn}.{name}.weight": (INNER, WIDTH) for name in (["wi_0", "wi_1"] if madlad else ["wi"])
            }
            shapes[f"{ffn}.wo.weight"] = (WIDTH, INNER)
    return config, shapes, {}


def _qwen2(family, folder):
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"model_type": family, "vocab_size": 264, "hidden_size": WIDTH, "intermediate_size": INNER}
    config |= {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "num_key_value_heads": HEADS // 2}
    config |= {"hidden_act": "silu", "rms_norm_eps": 1e-6, "rope_theta": 1e6, "tie_word_embeddings": False}
    shapes = {
        "model.embed_tokens.weight": (264, WIDTH),
        "lm_head.weight": (264, WIDTH),
        "model.norm.weight": (WIDTH,),
    }
    for layer in (f"model.layers.{number}" for number in range(LAYERS)):
        for part, rows in (("q", WIDTH), ("k", WIDTH // 2), ("v", WIDTH // 2)):
            shapes |= {
                f"{layer}.self_attn.{part}_proj.weight": (rows, WIDTH),
                f"{layer}.self_attn.{part}_proj.bias": (rows,),
            }
        shapes[f"{layer}.self_attn.o_proj.weight"] = (WIDTH, WIDTH)
        shapes |= {f"{layer}.mlp.{part}_proj.weight": (INNER, WIDTH) for part in ("gate", "up")}
        shapes[f"{layer}.mlp.down_proj.weight"] = (WIDTH, INNER)
        shapes |= {f"{layer}.{part}_layernorm.weight": (WIDTH,) for part in ("input", "post_attention")}
    return (
        config,
        shapes,
        {"tokenizer_config.json": {"eos_token": "<|im_end|>", "chat_template": CHAT_TEMPLATE}},
    )
