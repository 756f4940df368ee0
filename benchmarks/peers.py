"""Audimax beside WhisperLive and WhisperLiveKit, one after another at speaking pace: a table and a plot."""

import json
import sys
import tempfile
from pathlib import Path

import clips
from matplotlib import pyplot

FIGURES = (
    "wer",
    "delay_mean_s",
    "delay_p95_s",
    "flicker",
    "stable_delay_s",
    "broken_promises",
    "cpu_per_audio_s",
    "chrf",
    "translation_lag_s",
    "translation_flicker",
)
OTHER_LANGUAGE = {"en": "de", "de": "en"}


def commands(options, lang):
    def peer(script, *arguments):
        return [*clips.PEER_ALLOCATOR, options.peer_python, options.yardstick / script, *arguments]

    systems = {}
    for size in ("small", "base"):
        hub_name, folder = f"openai/whisper-{size}", options.peer_models / f"ct2-{size}"
        ours = [clips.AUDIMAX, "captions", "-", "--lang", lang, "--speech-model", hub_name]
        systems[f"Audimax {size}"] = ours
        systems[f"Audimax {size}, translating"] = [*ours, "--to", OTHER_LANGUAGE.get(lang, "en")]
        systems[f"WhisperLive {size}"] = peer("peer_whisperlive.py", lang, folder)
        for policy in ("simulstreaming", "localagreement"):
            command = peer("peer_whisperlivekit.py", policy, lang, folder, hub_name, options.kit_step)
            systems[f"WhisperLiveKit {size}, {policy}"] = command
    return systems


def plot(rows, path):
    sets = list(dict.fromkeys(row["clips"] for row in rows))
    figure, panels = pyplot.subplots(
        1, len(sets), figsize=(5.5 * len(sets), 4), squeeze=False, layout="tight"
    )
    for name, panel in zip(sets, panels[0], strict=True):
        shown = [row for row in rows if row["clips"] == name and "chrf" not in row]
        for row in shown:
            point = row["delay_mean_s"], row["wer"]
            panel.plot(*point, "o", color="#0b6b5d" if row["system"].startswith("Audimax") else "#888888")
            label = row["system"].replace(", ", ",\n")
            panel.annotate(label, point, xytext=(0, 7), textcoords="offset points", ha="center", fontsize=8)
        panel.set(title=name, xlabel="mean delay until a word has settled (s)", ylabel="WER (%)")
        panel.set_xlim(0, 1.2 * max(row["delay_mean_s"] for row in shown))
        panel.set_ylim(0, 1.25 * max(row["wer"] for row in shown))
    pyplot.rcParams["svg.fonttype"] = "none"
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main():
    parser = clips.parser(__doc__, ["en/talk-*", "de/read-*"])
    parser.add_argument("--peer-python", required=True, help="the Python that has the peers installed")
    parser.add_argument("--peer-models", type=Path, required=True, help="holds ct2-small and ct2-base")
    parser.add_argument(
        "--kit-step", default="2.0", help="seconds of audio that WhisperLiveKit gathers for a pass"
    )
    parser.add_argument("--bad-room", action="store_true", help="mix in room echo and noise")
    parser.add_argument("--noise-below", type=float, default=clips.NOISE_BELOW_SPEECH_DB, metavar="DB")
    parser.add_argument("--plot", type=Path)
    parser.add_argument(
        "--systems",
        nargs="+",
        default=[
            "Audimax small",
            "Audimax small, translating",
            "WhisperLive small",
            "WhisperLive base",
            "WhisperLiveKit base, simulstreaming",
        ],
    )
    options = parser.parse_args()
    measure, rows = clips.yardstick(options), []
    with tempfile.TemporaryDirectory() as scratch:
        for pattern in options.clips:
            found = clips.find(options.corpus, pattern)
            if options.bad_room:
                found = [
                    clips.in_bad_room(clip, options.corpus, Path(scratch), options.noise_below)
                    for clip in found
                ]
            for system in options.systems:
                command = list(map(str, commands(options, found[0].parent.name)[system]))
                runs = {clip: measure.play(measure.decode(clip), command) for clip in found}
                scores = measure.score(runs, command[-1] if "--to" in command else None)
                rows.append(
                    {"clips": pattern, "system": system} | {f: scores[f] for f in FIGURES if f in scores}
                )
                print(json.dumps(rows[-1]), file=sys.stderr, flush=True)
    clips.print_table(rows)
    if options.plot:
        plot(rows, options.plot)


if __name__ == "__main__":
    main()
