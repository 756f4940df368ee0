"""One recording looped for hours through a worker, on a simulated clock: do delay and memory stay flat?

The clock jumps over the waits for audio and counts computing in full. Each row is one time through.
"""

import argparse
import time
from pathlib import Path

import clips
import numpy as np
import psutil

from engine.audio import read_audio
from engine.bus import messages as bus
from engine.caption import SAMPLE_RATE
from engine.settings import EngineSettings
from engine.worker import Worker


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--lang", required=True)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument(
        "--chunk", type=float, default=0.1, help="seconds sent at a time; longer is quicker to run"
    )
    options = parser.parse_args()
    pcm, chunk = b"".join(read_audio(options.recording)), 2 * int(options.chunk * SAMPLE_RATE)
    skipped_s, delays, rows = 0.0, [], []

    def clock():
        return time.perf_counter() + skipped_s

    def receive(event):
        if isinstance(event, bus.Captioned) and event.caption.stable_end:
            delays.append(clock() - event.caption.stable_end)

    worker = Worker(EngineSettings(), receive, clock)
    worker.handle(bus.Open("hall", bus.StreamOptions(options.lang)))
    skipped_s, offset = -time.perf_counter(), 0
    for _ in range(options.rounds):
        began = time.process_time()
        for at in range(0, len(pcm), chunk):
            audio = bus.Audio("hall", offset, pcm[at : at + chunk])
            offset += len(audio.pcm) // 2
            while clock() < offset / SAMPLE_RATE and worker.step():
                pass
            skipped_s += max(0.0, offset / SAMPLE_RATE - clock())
            worker.handle(audio)
        rows.append(
            {
                "minutes": round(clock() / 60),
                "newest_stable_word_age_s": round(np.mean(delays), 2),
                "cpu_s": round(time.process_time() - began),
                "memory_mb": (psutil.Process().memory_info().rss - len(pcm)) >> 20,
            }
        )
        delays.clear()
    clips.print_table(rows)


if __name__ == "__main__":
    main()
