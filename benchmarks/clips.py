"""What the speech benchmarks share: the yardstick, the corpus's clips, and a bad room to play them in."""

import argparse
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from engine.audio import read_audio
from engine.bus import messages as bus
from engine.caption import SAMPLE_RATE
from engine.settings import EngineSettings
from engine.worker import Worker

AUDIMAX = str(Path(sys.executable).with_name("audimax"))
NOISE_BELOW_SPEECH_DB = 15
LIVE_FIGURES = ("wer", "delay_mean_s", "flicker", "chrf", "translation_lag_s", "translation_flicker")
# Page faults cost the peers' 30 s windows dearly; this is their best setting.
PEER_ALLOCATOR = ["env", "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000", "MALLOC_ARENA_MAX=1"]


def parser(description, clips):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--corpus", type=Path, required=True)
    options.add_argument("--yardstick", type=Path, required=True, help="the folder of measure.py")
    options.add_argument("--clips", nargs="+", default=clips, help="patterns within the corpus")
    return options


def yardstick(options):
    return load_yardstick(options.yardstick)


def load_yardstick(folder):
    sys.path.insert(0, str(folder))
    return importlib.import_module("measure")


def find(corpus, pattern):
    return sorted(corpus.glob(f"{pattern}.flac"))


def samples(path):
    return np.frombuffer(b"".join(read_audio(path)), "<i2") / 32768


def across_a_room(dry, corpus, noise_below_db=NOISE_BELOW_SPEECH_DB):
    """PCM of these samples, as heard across a seminar room with café noise."""
    room = samples(corpus / "rooms/seminar-room_clap.wav")
    room = room[np.abs(room).argmax() :]  # the direct sound stays on time
    size = len(dry) + len(room)
    speech = np.fft.irfft(np.fft.rfft(dry, size) * np.fft.rfft(room, size), size)[: len(dry)]
    noise = np.resize(samples(corpus / "noise/babble_coffee-shop.ogg"), len(speech))
    mixed = speech + noise * speech.std() / noise.std() * 10 ** (-noise_below_db / 20)
    return (mixed / np.abs(mixed).max() * 20000).astype("<i2").tobytes()


def in_bad_room(clip, corpus, folder, noise_below_db=NOISE_BELOW_SPEECH_DB):
    """A copy of the clip with its texts."""
    copy = folder / clip.parent.name / clip.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    for text in clip.parent.glob(f"{clip.stem}.*.*"):
        shutil.copyfile(text, copy.parent / text.name)
    pcm = across_a_room(samples(clip), corpus, noise_below_db)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", "-f", "s16le", "-ar", "16000", "-i", "-", copy], input=pcm, check=True
    )
    return copy


def means(rows):
    """Of each figure, over the rows that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: round(np.mean([row[name] for row in rows if name in row]), 2) for name in names}


def live_figures(score):
    return {name: score[name] for name in LIVE_FIGURES if name in score}


def print_table(rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    for cells in (columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)):
        print("|", " | ".join(map(str, cells)), "|")


def play(pcm, lang, expected=()):
    """Live captions on a simulated clock, with a pass each half second."""
    events, offset = [], 0
    worker = Worker(EngineSettings(), events.append, lambda: offset / SAMPLE_RATE)
    worker.handle(bus.Open("hall", bus.StreamOptions(lang, expected=expected)))
    for offset in range(0, len(pcm) // 2, SAMPLE_RATE // 2):
        worker.handle(bus.Audio("hall", offset, pcm[2 * offset : 2 * offset + SAMPLE_RATE]))
        if 2 * offset + SAMPLE_RATE >= len(pcm):
            worker.handle(bus.Close("hall"))
        while worker.step():
            pass
    worker.translation.stop()
    return [event.caption for event in events if isinstance(event, bus.Captioned)]
