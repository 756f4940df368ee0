"""Check the conversion against CTranslate2's own, and record what transformers makes of tiny models.

    python -m benchmarks.translation_families [HUB_NAME...]

Needs torch, transformers and sacremoses beside Audimax. It rewrites tests/models/data, which the
tests compare with, and for each hub model named it compares every weight, the vocabulary and the
configuration with the stock converter's.
"""

import json
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import torch
import transformers
from ctranslate2.converters import TransformersConverter
from huggingface_hub import snapshot_download

from engine.models.catalogue import chat_form
from engine.models.convert import convert
from engine.translation.chat import conversation
from engine.translation.translator import Request
from tests.models import tiny

DATA = Path(tiny.__file__).with_name("data")


def reference_tokens(family, folder):
    """The source and the target as each family's documentation has them tokenised."""
    if family == "marian":
        tokenizer = transformers.MarianTokenizer.from_pretrained(folder)
        return tokenizer, tokenizer(f">>deu<< {tiny.SOURCE}", text_target=tiny.TARGET)
    if family == "m2m_100":
        tokenizer = transformers.M2M100Tokenizer.from_pretrained(folder, src_lang="en", tgt_lang="de")
        return tokenizer, tokenizer(tiny.SOURCE, text_target=tiny.TARGET)
    tokenizer = transformers.SentencePieceBackend(vocab_file=str(folder / "spiece.model"), eos_token="</s>")
    task = "<2de>" if family == "madlad" else "translate English to German:"
    source, target = (
        [*tokenizer.sp_model.encode(text), tokenizer.eos_token_id]
        for text in (f"{task} {tiny.SOURCE}", tiny.TARGET)
    )
    return tokenizer, {"input_ids": source, "labels": target}


def reference_answer(family, folder):
    if family == "qwen2":
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        turns = conversation(Request("en", "de", tiny.SOURCE), chat_form(""))
        source = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=False)
        target = tokenizer.encode(tiny.TARGET)
        model = transformers.AutoModelForCausalLM.from_pretrained(folder)
        logits = model(torch.tensor([source + target])).logits[0, len(source) - 1 : -1]
    else:
        tokenizer, encoded = reference_tokens(family, folder)
        source, target = encoded["input_ids"], encoded["labels"]
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
        if family == "marian":  # as in every published model: the decoder starts from zeros
            model.get_input_embeddings().weight[-1] = 0
            model.final_logits_bias[0, -1] = -1e4
        logits = model(torch.tensor([source]), labels=torch.tensor([target])).logits[0]
    scores = logits.log_softmax(-1)[range(len(target)), target]
    return {
        "source": tokenizer.convert_ids_to_tokens(source),
        "target": tokenizer.convert_ids_to_tokens(target),
        "log_probs": [round(score, 4) for score in scores.tolist()],
    }


def record(scratch):
    answers = {
        family: reference_answer(family, tiny.write(family, scratch / family)) for family in tiny.FAMILIES
    }
    lines = (
        f"{json.dumps(family)}: {json.dumps(answer, ensure_ascii=False)}"
        for family, answer in answers.items()
    )
    (DATA / "reference.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    base = torch.arange(12.0).reshape(3, 4)
    tensors = {"plain": base, "tied": base, "transposed": base.T, "sliced": base[1:], "half": base.half()}
    weights = torch.nn.Linear(1, 1, bias=False).requires_grad_(False).state_dict()
    weights.update(tensors | {"weight": base.bfloat16()})
    torch.save(weights, DATA / "zipped.bin")
    torch.save(weights, DATA / "unzipped.bin", _use_new_zipfile_serialization=False)


def compare(source, scratch):
    ours, stock = scratch / "ours", scratch / "stock"
    ours.mkdir()
    with patch("engine.models.prefix.rearrange"):
        convert(source, ours)
    TransformersConverter(str(source)).convert(str(stock), quantization="int8")
    configs = [json.loads((folder / "config.json").read_text()) for folder in (ours, stock)]
    vocabularies = [json.loads(next(folder.glob("*vocabulary.json")).read_text()) for folder in (ours, stock)]
    return {
        "same_weights": (ours / "model.bin").read_bytes() == (stock / "model.bin").read_bytes(),
        "config_differs_in": [key for key, value in configs[1].items() if configs[0].get(key) != value],
        "tokens_that_differ": [
            a for a, b in zip(*vocabularies, strict=True) if a != b and "extra_id" not in a
        ],
    }


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder))
    for name in sys.argv[1:]:
        files = snapshot_download(
            name, allow_patterns=["*.json", "*.model", "*.spm", "*.txt", "*.safetensors"]
        )
        with tempfile.TemporaryDirectory() as folder:
            print(name, json.dumps(compare(Path(files), Path(folder))), flush=True)
