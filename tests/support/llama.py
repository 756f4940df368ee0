"""llama.cpp's server on loopback, with SmolLM2 written in its file format."""

import subprocess
from pathlib import Path

import gguf
import numpy as np
import requests
from huggingface_hub import snapshot_download

from engine.models.checkpoint import Checkpoint
from engine.models.tensors import widened
from tests.support.servers import free_port, until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZES = {
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "block_count": "num_hidden_layers",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "layer_norm_rms_eps": "rms_norm_eps",
    "rope_freq_base": "rope_theta",
    "bos_token_id": "bos_token_id",
    "eos_token_id": "eos_token_id",
}


def write_model(path):
    files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    weights = Checkpoint(Path(snapshot_download(MODEL, allow_patterns=files)))
    config, writer = weights.config, gguf.GGUFWriter(path, "llama")
    for name, key in SIZES.items():
        getattr(writer, f"add_{name}")(config[key])
    _add_tokenizer(writer, weights)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for theirs, (_, ours) in names.mapping.items():
        if f"{theirs}.weight" not in weights:
            continue
        tensor = widened(weights[f"{theirs}.weight"]).astype(np.float32)
        if count := heads.get(ours.rpartition(".")[2]):  # llama.cpp rotates neighbours, not halves
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        writer.add_tensor(f"{ours}.weight", gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_tokenizer(writer, weights):
    about = weights.json("tokenizer.json")
    tokens = sorted(about["model"]["vocab"], key=about["model"]["vocab"].get)
    special = {token["content"] for token in about["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if each in special else "NORMAL"] for each in tokens])
    writer.add_token_merges(about["model"]["merges"])
    writer.add_chat_template(weights.json("tokenizer_config.json")["chat_template"])


class LlamaServer:
    def __init__(self, model, *options):
        self.port = free_port()
        self.root = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.root}/v1"
        self._command = ["llama-server", "--model", model, "--host", "127.0.0.1", "--port", str(self.port)]
        self._command += ["--threads", "1", "--parallel", "2", "--ctx-size", "4096", "--metrics", *options]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        until(self._is_ready, 60)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None
        try:
            return requests.get(f"{self.root}/health", timeout=5).ok
        except requests.ConnectionError:
            return False
