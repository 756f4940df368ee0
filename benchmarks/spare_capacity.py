"""What transcription jobs do to a live hall: the start of a clip at speaking pace, beginning in mid-job."""

import itertools
import queue
import threading
import time

import clips
import msgspec
import numpy as np
import psutil

from engine.bus import messages as bus
from engine.settings import EngineSettings
from engine.worker import Worker

CHUNK_BYTES = 3_200


def main():
    parser = clips.parser(__doc__, ["en/talk-1"])
    parser.add_argument("--seconds", type=int, default=40)
    parser.add_argument("--jobs", action="store_true", help="keep the worker supplied with jobs")
    options = parser.parse_args()
    measure, [clip] = clips.yardstick(options), clips.find(options.corpus, options.clips[0])
    whole, lang = measure.decode(clip), clip.parent.name
    piece, pcm = (whole * 3)[: 32_000 * bus.LONGEST_PIECE_S], whole[: 32_000 * options.seconds]
    inbox, events, names = queue.Queue(), [], map(str, itertools.count())

    def receive(event):
        events.append((time.monotonic(), event))
        if options.jobs and isinstance(event, bus.Ready | bus.Transcribed):
            inbox.put(bus.Transcribe(next(names), lang, 0, piece))

    def times(kind):
        return [at for at, event in list(events) if isinstance(event, kind)]

    worker = Worker(EngineSettings(), receive)

    def job_cpu_s():
        return sum(psutil.Process(worker.transcription.pid).cpu_times()[:2]) if options.jobs else 0

    running = threading.Thread(target=worker.run, args=(inbox,))
    running.start()
    while options.jobs and not times(bus.Transcribed):
        time.sleep(0.05)
    row = {"jobs": options.jobs}
    if options.jobs:
        row["first job s"] = round(times(bus.Transcribed)[0] - times(bus.Ready)[0], 1)
        row["child MB"] = psutil.Process(worker.transcription.pid).memory_info().rss >> 20
    time.sleep(1)
    started, cpu_before, own_before = time.monotonic(), job_cpu_s(), time.process_time()
    psutil.cpu_percent()
    inbox.put(bus.Open("hall", bus.StreamOptions(lang)))
    for offset in range(0, len(pcm), CHUNK_BYTES):
        time.sleep(max(0.0, started + (offset + CHUNK_BYTES) / 32_000 - time.monotonic()))
        inbox.put(bus.Audio("hall", offset // 2, pcm[offset : offset + CHUNK_BYTES]))
    inbox.put(bus.Close("hall"))
    while not times(bus.Closed):
        time.sleep(0.05)
    row["job CPU s"] = round(job_cpu_s() - cpu_before, 1)
    busy_s = psutil.cpu_percent() / 100 * psutil.cpu_count() * (time.monotonic() - started)
    row["others' CPU s"] = round(busy_s - (time.process_time() - own_before) - row["job CPU s"], 1)
    inbox.put(None)
    running.join()
    captioned = [(at, event) for at, event in events if isinstance(event, bus.Captioned)]
    seen = [msgspec.to_builtins(event.caption) | {"seen": at - started} for at, event in captioned]
    score = measure.score({clip: measure.Playback(seen, 1, 0)}, None)
    row |= {name: score[name] for name in ("delay_mean_s", "delay_p95_s")}
    row["first caption s"] = round(seen[0]["seen"], 2)
    row["longest without Alive s"] = round(float(np.diff(times(bus.Alive)).max()), 2)
    clips.print_table([row])


if __name__ == "__main__":
    main()
