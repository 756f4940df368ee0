"""Fetching from a hub on loopback, which serves a tiny model and can be made to fail."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import ctranslate2
import numpy as np
import pytest
from huggingface_hub.constants import DOWNLOAD_CHUNK_SIZE

from engine.errors import AudimaxError
from engine.models import device, store
from engine.models.checkpoint import Checkpoint
from engine.models.tensors import widened
from engine.settings import EngineSettings
from tests.models import tiny
from tests.support.servers import until

NAME, COMMIT = "campus/tiny-en-de", "c" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.command, name))
        if hub.status != 200:
            self.send_error(hub.status)
            return
        if self.path.startswith("/api/"):
            files = [{"rfilename": path.name} for path in hub.folder.iterdir()]
            body = json.dumps({"id": NAME, "sha": COMMIT, "siblings": files}).encode()
        else:
            body = (hub.folder / name).read_bytes()
        digest, first = (
            hashlib.sha256(body).hexdigest(),
            int(self.headers.get("Range", "=0-").split("=")[1][:-1]),
        )
        hub.ranges += [first] * bool(first)
        self.send_response(206 if first else 200)
        if first:
            self.send_header("Content-Range", f"bytes {first}-{len(body) - 1}/{len(body)}")
        body = body[first:]
        for header, value in (
            ("Content-Length", len(body)),
            ("ETag", f'"{digest if name == "model.safetensors" else digest[:40]}"'),
            ("X-Repo-Commit", COMMIT),
        ):
            self.send_header(header, value)
        self.end_headers()
        if self.command == "GET" and name == "model.safetensors" and not hub.go_on.is_set():
            self.wfile.write(body[:-1000])
            hub.halfway.set()
            hub.go_on.wait(30)
        elif self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.status, server.requests = tiny.write("marian", tmp_path / "hub"), 200, []
        server.halfway, server.go_on = threading.Event(), threading.Event()
        server.go_on.set()
        server.ranges = []
        server.models_dir = tmp_path / "models"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


def start(hub, *arguments):
    hub_url = f"http://127.0.0.1:{hub.server_port}"
    environment = os.environ | {
        "HF_ENDPOINT": hub_url,
        "AUDIMAX_MODELS_DIR": str(hub.models_dir),
        "HF_TOKEN": "",
    }
    command = [sys.executable, "-m", "app", "models", *arguments]
    return subprocess.Popen(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def run(hub, *arguments):
    process = start(hub, *arguments)
    return *process.communicate(timeout=60), process.returncode


def test_concurrent_starts_download_once_and_later_ones_need_no_hub(hub):
    processes = [start(hub, "fetch", NAME) for _ in range(2)]
    [folder] = {Path(process.communicate(timeout=60)[0].strip()) for process in processes}
    assert hub.requests.count(("GET", "model.safetensors")) == 1
    assert ctranslate2.contains_model(str(folder))
    assert store.manifest(folder).revision == COMMIT
    assert not list(hub.models_dir.rglob("*.safetensors"))

    hub.requests.clear()
    assert run(hub, "fetch", NAME) == (f"{folder}\n", "", 0)
    assert hub.requests == []


@pytest.mark.parametrize("damaged", [False, True])
def test_a_killed_download_leaves_nothing_broken_and_goes_on_where_it_was(hub, damaged):
    with (hub.folder / "model.safetensors").open("ab") as weights:
        weights.write(bytes(2 * DOWNLOAD_CHUNK_SIZE))  # so that some of it is written before the end
    hub.go_on.clear()
    process = start(hub, "fetch", NAME)
    assert hub.halfway.wait(20)
    [begun] = until(lambda: [each for each in hub.models_dir.rglob("*.safetensors") if each.stat().st_size])
    process.kill()
    process.communicate()
    assert store.cached(NAME, EngineSettings(models_dir=hub.models_dir)) is None
    size = begun.stat().st_size
    if damaged:
        begun.write_bytes(bytes(size))

    hub.go_on.set()
    folder, progress, _ = run(hub, "fetch", NAME)
    assert f"Downloading {NAME}" in progress
    assert ctranslate2.contains_model(folder.strip())
    assert (hub.ranges, hub.requests.count(("GET", "model.safetensors"))) == ([size], 2 + damaged)
    assert not list(hub.models_dir.rglob("*.safetensors"))


def test_a_refusal_is_one_line_with_its_cause(hub):
    hub.status = 403
    error = f"Error: The model {NAME} is unavailable: the hub answered with status 403.\n"
    assert run(hub, "fetch", NAME) == ("", error, 1)


def test_list_and_remove(hub):
    run(hub, "fetch", NAME)
    hub.status = 403
    states = {row["model"]: row["state"] for row in json.loads(run(hub, "list", "--json")[0])}
    assert states[NAME].startswith("on disk")
    assert states["Helsinki-NLP/opus-mt-en-zh"] == "unavailable: the hub answered with status 403"

    assert run(hub, "remove", NAME)[2] == 0
    assert store.stored(EngineSettings(models_dir=hub.models_dir)) == {}
    assert "Not on disk" in run(hub, "remove", NAME)[1]


@pytest.fixture
def settings(tmp_path):
    return EngineSettings(models_dir=tmp_path / "models")


def test_a_folder_is_converted_once_and_again_when_it_changes(tmp_path, settings):
    source = tiny.write("t5", tmp_path / "t5")
    first = store.obtain(str(source), settings)
    assert store.cached(str(source), settings) == first == store.obtain(str(first), settings)
    os.utime(source / "model.safetensors", (0, 0))
    assert store.obtain(str(source), settings) != first


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.safetensors", None, "neither model.safetensors nor"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1", "damaged or incomplete"),
        ("model.safetensors", 20_000, "damaged or incomplete"),
        ("spiece.model", None, "no spiece.model"),
        ("config.json", b'{"model_type": "bert"}', "of type bert"),
        ("config.json", b'{"model_type": "t5"}', "num_layers"),
    ],
)
def test_a_broken_folder_names_its_fault(tmp_path, settings, name, content, cause):
    path = tiny.write("t5", tmp_path / "t5") / name
    if content is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:content] if isinstance(content, int) else content)
    with pytest.raises(store.ModelUnavailable, match=cause):
        store.obtain(str(path.parent), settings)
    assert store.stored(settings) == {}


def pickled_checkpoint(folder, content):
    (folder / "config.json").write_text("{}")
    (folder / "pytorch_model.bin").write_bytes(content)
    return Checkpoint(folder)


@pytest.mark.parametrize("name", ["zipped.bin", "unzipped.bin"])
def test_pytorch_pickles_are_read_without_pytorch(tmp_path, name):
    weights = pickled_checkpoint(tmp_path, (Path(__file__).parent / "data" / name).read_bytes())
    base = np.arange(12).reshape(3, 4)
    expected = {
        "plain": base,
        "tied": base,
        "transposed": base.T,
        "sliced": base[1:],
        "half": base,
        "weight": base,
    }
    assert {key: widened(weights[key]).tolist() for key in expected} == {
        k: v.tolist() for k, v in expected.items()
    }


def test_a_pickle_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    with pytest.raises(pickle.UnpicklingError, match="refused"):
        pickled_checkpoint(tmp_path, pickle.dumps(Trap()))
    assert not (tmp_path / "sprung").exists()


def test_a_gpu_without_its_libraries_is_found_at_the_start(monkeypatch):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(device, "CUBLAS", ("libmissing.so.12",))
    chosen = device.choose_device(EngineSettings())
    assert chosen.name == "cpu"
    assert "cuda extra" in chosen.note
    with pytest.raises(AudimaxError, match="cuda extra"):
        device.choose_device(EngineSettings(device="cuda"))
