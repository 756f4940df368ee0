"""A campus's passes on models with RANDOM WEIGHTS, which decode the token counts of real speech.

`record CLIP...` writes token_counts.json from real models, on a simulated clock with a pass each 0.5 s.
`time FOLDER` replays them on the models of shapes.py, in the processes, lanes and batches that a worker would
use, with the translator at work beside them. Voice detection and policy are left out. Every row of a batch
runs as long as the longest, since random weights never end a sentence.
"""

import argparse
import json
import math
import multiprocessing
import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import clips
import ctranslate2
import numpy as np
from sentencepiece import SentencePieceProcessor

from engine.audio import read_audio
from engine.bus.messages import StreamOptions
from engine.caption import SAMPLE_RATE
from engine.lanes import CARD_BATCH
from engine.models.device import Device, choose_device
from engine.settings import EngineSettings
from engine.speech.identifier import Identifier
from engine.speech.pieces import Piece, tokens_of
from engine.speech.whisper import TOKENS_A_SECOND, Request, Whisper
from engine.translation.seq2seq import BEAM, HURRIED_BEAM, Seq2Seq
from engine.translation.service import TranslationService

COUNTS = Path(__file__).with_name("token_counts.json")


def record(options):
    counts, hear, translate = {"passes": [], "lines": []}, Whisper.hear, Seq2Seq.translate

    def hear_and_count(whisper, batch):
        [request], [hearing] = batch, hear(whisper, batch)
        held = len(tokens_of(request.held))
        given, new = len(tokens_of(request.committed)) + held, len(tokens_of(hearing.pieces)) - held
        row = [round(request.seconds, 1), len(request.history), given, new, request.beam]
        if len(set(request.history)) != 1:  # else it is the warm-up
            counts["passes"].append([*row, int(bool(request.identify))])
        return [hearing]

    def translate_and_count(model, requests):
        results, pieces = translate(model, requests), model.dialect.target_pieces
        for request, (best, *_) in zip(requests, results, strict=True):
            sizes = [len(pieces.encode(text)) for text in (request.text, request.prefix, best.text)]
            counts["lines"].append([*sizes, int(request.complete)])
        return results

    for clip in options.clips:
        lang = clip.parent.name
        with patch.object(Whisper, "hear", hear_and_count):
            captions = clips.play(b"".join(read_audio(clip)), lang, ("en",))
        service = TranslationService(EngineSettings(), Device(), lambda _: None, threaded=False)
        service.configure("hall", StreamOptions(lang, ("de" if lang == "en" else "en",)))
        with patch.object(Seq2Seq, "translate", translate_and_count):
            for caption in captions:
                service.update("hall", caption)
                while (rest_s := service.step()) is not None:
                    time.sleep(rest_s)
    COUNTS.write_text(json.dumps(counts, separators=(",", ":")) + "\n")


def as_request(whisper, noise, seconds, history, given, new, beam, identify):
    [token] = whisper.tokenize(" and")
    known_s = seconds - max(new + 1 - 3, 0) / TOKENS_A_SECOND - 0.01  # sets the limit of new tokens
    committed = [Piece((token,), " and", 1.0, known_s, known_s)] * max(given, 1)
    request = Request(noise[: int(seconds * SAMPLE_RATE)], "en", [token] * history, committed, beam=beam)
    return replace(request, identify=(max(seconds - 2, 0), min(seconds, 2)) if identify else None)


def hear_halls(options, device, halls, start, seed):
    """The times that this process's lanes took for a pass of each of their halls."""
    lanes, chance = device.lanes, random.Random(seed)
    whisper = Whisper(options.folder / "turbo", device.name, device.compute_type, 1, lanes)
    whisper.identifier = Identifier(options.folder / "small", device, lanes, shares_encoder=False)
    noise = np.random.default_rng(0).normal(0, 0.01, 30 * SAMPLE_RATE).astype(np.float32)
    requests = [as_request(whisper, noise, *row) for row in json.loads(COUNTS.read_bytes())["passes"]]

    def round_of_a_lane():
        own = chance.sample(requests, math.ceil(halls / lanes))
        for width in {request.width for request in own}:
            alike = [request for request in own if request.width == width]
            for at in range(0, len(alike), CARD_BATCH):
                whisper.hear(alike[at : at + CARD_BATCH])

    round_of_a_lane()
    start.wait()
    with ThreadPoolExecutor(lanes) as pool:
        return list(chain(*pool.map(lambda _: repeated(round_of_a_lane, options.seconds), range(lanes))))


def translate_lines(options, device, lines, start):
    """The times for translating each line once."""
    folder, chance = options.folder / "madlad", random.Random(0)
    model = ctranslate2.Translator(str(folder), device.name, compute_type=device.text_compute_type)
    word, rows = (
        SentencePieceProcessor(str(folder / "spiece.model")).id_to_piece(11),
        json.loads(COUNTS.read_bytes())["lines"],
    )

    def round_of_all():
        own = chance.choices(rows, k=lines)
        for at in range(0, lines, device.lines_at_once):
            batch = own[at : at + device.lines_at_once]
            hurried = lines > len(batch) and not any(complete for *_, complete in batch)
            model.translate_batch(
                [[word] * (source + 2) for source, *_ in batch],
                target_prefix=[[word] * prefix for _, prefix, *_ in batch],
                beam_size=HURRIED_BEAM if hurried else BEAM,
                max_decoding_length=max(whole for _, _, whole, _ in batch) + 1,
            )

    model.translate_batch([[word]], max_decoding_length=2)
    start.wait()
    return repeated(round_of_all, options.seconds) if lines else [0.0]


def repeated(work, seconds):
    times = []
    while sum(times) < seconds:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return times


def time_rounds(options):
    settings = EngineSettings()
    device, rows = choose_device(settings), []
    processes, spawning = (
        settings.speech_processes or device.speech_processes,
        multiprocessing.get_context("spawn"),
    )
    print(f"RANDOM WEIGHTS on {device}, {processes} speech processes")
    for halls in options.halls:
        with spawning.Manager() as manager, ProcessPoolExecutor(processes + 1, spawning) as pool:
            start = manager.Barrier(processes + 1, timeout=300)
            translating = pool.submit(translate_lines, options, device, halls * options.translations, start)
            hearing = pool.map(
                partial(hear_halls, options, device, halls / processes, start), range(processes)
            )
            speech_s, translation_s = statistics.mean(chain(*hearing)), statistics.mean(translating.result())
        rows.append(
            {
                "halls": halls,
                "speech round s": round(speech_s, 2),
                "translation round s": round(translation_s, 2),
            }
        )
    clips.print_table(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    recording, timing = commands.add_parser("record"), commands.add_parser("time")
    recording.add_argument("clips", type=Path, nargs="+", help="each in a folder named by its language")
    recording.set_defaults(run=record)
    timing.add_argument("folder", type=Path)
    timing.add_argument("--halls", type=int, nargs="+", default=[25, 50, 100])
    timing.add_argument("--translations", type=int, default=3)
    timing.add_argument("--seconds", type=float, default=15)
    timing.set_defaults(run=time_rounds)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
