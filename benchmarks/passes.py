"""What a round of passes costs for a number of halls, with a fixed amount of text.

The time depends on a model's shape alone, so one with random weights serves. The model and the
device come from AUDIMAX_SPEECH_MODEL and AUDIMAX_DEVICE.
"""

import argparse
import statistics
import time

import clips
import numpy as np

from engine.caption import SAMPLE_RATE
from engine.models.device import choose_device
from engine.models.prefix import CONTEXT_TOKENS
from engine.settings import EngineSettings
from engine.speech.loading import load_speech_model
from engine.speech.pieces import Piece
from engine.speech.stream import BEAM
from engine.speech.whisper import Request

SEARCHING_EVERY = 5


def requests(whisper, halls):
    """8.5 s of audio, 25 known words and up to 6 new tokens. Every fifth hall searches, for up to 12."""
    noise = np.random.default_rng(0).normal(0, 0.01, int(8.5 * SAMPLE_RATE)).astype(np.float32)
    tokens = tuple(whisper.tokenize(" and"))

    def request(known_until_s, beam):
        committed = [Piece(tokens, " and", 1.0, known_until_s, known_until_s)] * 25
        return Request(noise, "en", list(tokens) * CONTEXT_TOKENS, committed, beam=beam)

    return [request(8.1, 0) if hall % SEARCHING_EVERY else request(7.4, BEAM) for hall in range(1, halls + 1)]


def round_ms(whisper, asked, repeats=7):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        list(whisper.hear_all(asked))
        times.append(time.perf_counter() - started)
    return round(1000 * statistics.median(times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--halls", type=int, nargs="+", default=[1, 10, 20, 40, 80])
    options, settings = parser.parse_args(), EngineSettings()
    model = load_speech_model(settings, choose_device(settings))
    print(f"{model.device.name}, {model.device.compute_type}; capacity by the warm-up: {model.capacity}")
    clips.print_table(
        [{"halls": n, "round_ms": round_ms(model.whisper, requests(model.whisper, n))} for n in options.halls]
    )


if __name__ == "__main__":
    main()
