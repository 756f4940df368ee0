"""Many halls on one worker, at speaking pace: delay, processor time and memory.

With a command after --, as many copies of that captioner run at once instead. The model and the
device come from AUDIMAX_SPEECH_MODEL and AUDIMAX_DEVICE.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import clips
import msgspec
import numpy as np
import psutil

from engine.bus import messages as bus
from engine.bus.embedded import EmbeddedBus
from engine.settings import EngineSettings

CHUNK_BYTES = 3_200


def play_on_worker(recordings, targets):
    """Each hall's events with the time at which they were seen, and the worker's figures."""
    engine = EmbeddedBus(EngineSettings(max_halls=len(recordings)))
    events, paces = [[] for _ in recordings], set()
    ready, closed, started = threading.Event(), threading.Semaphore(0), 0.0

    def receive(event):
        if isinstance(event, bus.Captioned):
            seen = time.monotonic() - started
            events[int(event.stream)].append(msgspec.to_builtins(event.caption) | {"seen": seen})
        elif isinstance(event, bus.Progress):
            paces.add(event.pace)
        elif isinstance(event, bus.Ready):
            ready.set()
        elif isinstance(event, bus.Closed):
            closed.release()
        elif isinstance(event, bus.Failed | bus.Unavailable):
            print(event.reason, file=sys.stderr)

    engine.start(receive)
    if not ready.wait(600):
        sys.exit("The worker did not start.")
    worker = psutil.Process(engine.pid)
    for hall, (lang, _) in enumerate(recordings):
        engine.send(bus.Open(str(hall), bus.StreamOptions(lang, targets)))
    cpu_before, started, memory = sum(worker.cpu_times()[:2]), time.monotonic(), 0
    for offset in range(0, max(len(pcm) for _, pcm in recordings), CHUNK_BYTES):
        time.sleep(max(0.0, started + (offset + CHUNK_BYTES) / 32_000 - time.monotonic()))
        memory = max(memory, worker.memory_info().rss)
        for hall, (_, pcm) in enumerate(recordings):
            if offset < len(pcm):
                engine.send(bus.Audio(str(hall), offset // 2, pcm[offset : offset + CHUNK_BYTES]))
            if offset < len(pcm) <= offset + CHUNK_BYTES:
                engine.send(bus.Close(str(hall)))
    for _ in recordings:
        closed.acquire(timeout=120)
    cores = (sum(worker.cpu_times()[:2]) - cpu_before) / (time.monotonic() - started)
    engine.stop()
    return events, {"cores": round(cores, 3), "memory_mb": memory >> 20, "paces": " ".join(sorted(paces))}


def main():
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = clips.parser(__doc__, ["en/talk-1", "de/read-1", "de/read-2", "en/talk-2"])
    parser.add_argument("--halls", type=int, nargs="+", default=[6])
    parser.add_argument("--to", nargs="*", default=[], help="also translate into these languages")
    parser.add_argument("--silent", type=int, metavar="SECONDS", help="send faint noise instead of speech")
    options, command = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    measure, rows = clips.yardstick(options), []
    found = [clip for pattern in options.clips for clip in clips.find(options.corpus, pattern)]
    for count in options.halls:
        if options.silent:
            hiss = np.random.default_rng(0).normal(0, 30, options.silent * 16_000).astype("<i2").tobytes()
            rows.append({"halls": count} | play_on_worker([("en", hiss)] * count, ())[1])
            continue
        chosen = [found[hall % len(found)] for hall in range(count)]
        # Halls that play the same clip must not pause at the same moments.
        leads = [hall // len(found) * 2.3 % 10 for hall in range(count)]
        recordings = [
            (clip.parent.name, bytes(int(lead * 16_000) * 2) + measure.decode(clip))
            for clip, lead in zip(chosen, leads, strict=True)
        ]
        if command:
            with ThreadPoolExecutor(count) as pool:
                runs = [
                    pool.submit(
                        measure.play,
                        pcm,
                        [*clips.PEER_ALLOCATOR, *(a.replace("{lang}", lang) for a in command)],
                    )
                    for lang, pcm in recordings
                ]
            events, figures = [run.result().events for run in runs], {}
        else:
            events, figures = play_on_worker(recordings, tuple(options.to))
        scores = [
            measure.score(
                {clip: measure.Playback([e | {"seen": e["seen"] - lead} for e in seen], 1, 0)}, None
            )
            for clip, lead, seen in zip(chosen, leads, events, strict=True)
        ]
        means = {
            name: round(np.mean([s[name] for s in scores]), 2) for name in ("wer", "delay_mean_s", "flicker")
        }
        rows.append(
            {"halls": count} | means | {"slowest_hall_s": max(s["delay_mean_s"] for s in scores)} | figures
        )
    clips.print_table(rows)


if __name__ == "__main__":
    main()
