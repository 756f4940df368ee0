"""What a worker thinks that it carries, and which models it chooses for its machine."""

import time

import ctranslate2
import pytest

from engine.bus.messages import Worked
from engine.capacity import READINGS, ROUND_S, Capacity
from engine.models import device as devices
from engine.models.device import Device, card, choose_device, remember
from engine.settings import EngineSettings
from engine.speech import loading
from engine.speech.whisper import Whisper


def after(capacity, passes, work_s=5.0, halls=1, translation_s=0.0, processes=1, times=READINGS):
    for _ in range(times):
        capacity.note([Worked(passes, work_s, 5.0)] * processes, halls, translation_s)
    return capacity.halls


def test_capacity_follows_real_work_both_ways_but_not_a_moments_trouble_or_silence():
    capacity = Capacity(1, "cpu")
    assert after(capacity, 30, work_s=30 * ROUND_S / 10.5) == 10
    assert after(capacity, 5, times=2) == 10
    assert after(capacity, 2) == 10
    assert after(capacity, 20) == 4
    assert after(capacity, 18) == 4


def test_a_card_is_not_judged_by_its_small_batches():
    capacity = Capacity(60, "cuda")
    assert after(capacity, 30, work_s=0.9) == 60
    assert after(capacity, 150, halls=60, processes=4) == int(ROUND_S * 120)
    assert after(capacity, 100, halls=100, processes=4) == int(ROUND_S * 80)


def test_translation_that_falls_behind_takes_places():
    assert after(Capacity(100, "cuda"), 600, halls=80, translation_s=3) == 40


def test_a_busy_machine_gets_the_same_capacity_at_the_start(monkeypatch):
    def loaded():
        return loading.load("openai/whisper-tiny", Device(), EngineSettings())

    hear = Whisper.hear
    monkeypatch.setattr(Whisper, "hear", lambda *arguments: time.sleep(1) or hear(*arguments))
    assert loaded().pass_s < 1


@pytest.mark.parametrize(
    ("cores", "small_s", "expected"),
    [(2, 0.4, "small"), (12, 0.4, "small"), (32, 0.4, "large-v3-turbo"), (1, 1.0, "base"), (2, 9, "tiny")],
)
def test_the_model_follows_the_processor(monkeypatch, cores, small_s, expected):
    costs = dict(zip(loading.BY_SIZE, (4.5, 1, 0.3, 0.15), strict=True))
    monkeypatch.setattr(loading, "usable_cores", lambda: cores)
    monkeypatch.setattr(
        loading,
        "load",
        lambda name, device, *_: loading.SpeechModel(name, device, None, small_s * costs[name]),
    )
    chosen = loading.load_speech_model(EngineSettings(speech_model=None), Device())
    assert chosen.name == f"openai/whisper-{expected}"


@pytest.mark.parametrize(
    ("memory_gb", "expected"),
    [
        (3.8, ("small", "int8_bfloat16", "cpu", 1, 2)),
        (7.6, ("large-v3-turbo", "int8_bfloat16", "cpu", 1, 2)),
        (15.6, ("large-v3-turbo", "int8_bfloat16", "cuda", 1, 2)),
        (23.6, ("large-v3-turbo", "int8_bfloat16", "cuda", 1, 4)),
        (79.2, ("large-v3-turbo", "bfloat16", "cuda", 4, 2)),
    ],
)
def test_the_plan_follows_the_cards_memory(monkeypatch, memory_gb, expected):
    monkeypatch.setattr(devices, "usable_cores", lambda: 16)
    monkeypatch.setattr(loading, "load", lambda name, *_: name.removeprefix("openai/whisper-"))
    gpu = card({"float16", "bfloat16", "int8_bfloat16", "float32"}, memory_gb)
    name = loading.load_speech_model(EngineSettings(speech_model=None), gpu)
    assert (name, gpu.text_compute_type, gpu.for_recordings.name, gpu.speech_processes, gpu.lanes) == expected


@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 64), ("150000 100000", 2)])
def test_a_containers_limit_counts(monkeypatch, tmp_path, quota, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(devices, "CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(devices.psutil, "cpu_count", lambda logical: 64)
    monkeypatch.setattr(devices.os, "sched_getaffinity", lambda _: range(64))
    assert devices.usable_cores() == cores


def test_a_gpu_that_is_gone_is_missed_until_the_processor_is_chosen(monkeypatch, tmp_path):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 0)
    settings = EngineSettings(models_dir=tmp_path)
    remember(Device(), settings)
    assert choose_device(settings) == Device()
    remember(Device("cuda"), settings)
    assert "had a GPU" in choose_device(settings).note
    assert choose_device(EngineSettings(models_dir=tmp_path, device="cpu")) == Device()
