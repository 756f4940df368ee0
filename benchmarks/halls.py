"""Many halls on one worker, at speaking pace: delay, processor time and memory.

With a command after --, as many copies of that captioner run at once instead. The model and the
device come from AUDIMAX_SPEECH_MODEL and AUDIMAX_DEVICE.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import clips
import msgspec
import numpy as np

from engine import trial
from engine.settings import EngineSettings


def play_on_worker(recordings, targets):
    """Each hall's events with the time at which they were seen, and the worker's figures."""
    played = trial.play(EngineSettings(), recordings, targets)
    figures = {"cores": played.cores, "memory_mb": played.memory_mb, "paces": " ".join(sorted(played.paces))}
    return msgspec.to_builtins(played.updates), figures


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
                {clip: measure.Playback([e | {"seen": e["seen"] - lead} for e in seen], 1, 0)},
                next(iter(options.to), None),
            )
            for clip, lead, seen in zip(chosen, leads, events, strict=True)
        ]
        means = clips.means([clips.live_figures(score) for score in scores])
        rows.append(
            {"halls": count} | means | {"slowest_hall_s": max(s["delay_mean_s"] for s in scores)} | figures
        )
    clips.print_table(rows)


if __name__ == "__main__":
    main()
