"""Lag, flicker and quality of live translation, against the same models on the whole file.

    python benchmarks/translation.py SHARED --to de en/talk-1 en/talk-2 --keep logs
    python benchmarks/translation.py SHARED --to de en/talk-1 en/talk-2 --replay logs

The first plays the clips into `audimax captions` at speaking pace. The second translates the
transcripts that were kept then, on a simulated clock that advances by the processor time spent:
it is quick, and leaves out that speech and translation slow each other.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import accumulate, pairwise
from pathlib import Path

import msgspec
import numpy as np
import omnisteval
import sacrebleu
from clips import load_yardstick
from omnisteval.io import load_resegmentation_inputs

from engine.bus.messages import Captioned, StreamOptions
from engine.caption import Caption
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation.service import TranslationService

CAPTIONS = [sys.executable, "-m", "app", "captions"]


class Replay:
    """Translates recorded transcripts as if they were live."""

    def __init__(self, source, target):
        self.source, self.target, self.events, self.waited = source, target, [], 0.0
        self.service = TranslationService(
            EngineSettings(), Device(), self.emit, threaded=False, clock=self.now
        )
        self.service.prepare(source, target)

    def busy(self):
        return time.process_time()

    def now(self):
        return self.waited + self.busy()

    def emit(self, event):
        assert isinstance(event, Captioned), event
        self.events.append(msgspec.to_builtins(event.caption) | {"seen": self.now() - self.began})

    def work_until(self, moment):
        while (left := moment - self.now()) > 1e-9:
            rest = self.service.step()
            self.waited += left if rest is None else min(rest, left)

    def run(self, recorded):
        """The events with their translations, and the processor seconds spent."""
        self.events = [event for event in recorded if event.get("lang") == self.source]
        self.began, busy_before = self.now(), self.busy()
        self.service.configure("clip", StreamOptions(self.source, (self.target,)))
        for event in list(self.events):
            self.work_until(self.began + event["seen"])
            self.service.update("clip", msgspec.convert(event, Caption))
        self.work_until(self.now() + 60)
        self.service.cancel("clip")
        return sorted(self.events, key=lambda event: event["seen"]), self.busy() - busy_before


def long_yaal(yardstick, runs, target):
    """In seconds, computing time included, counting a word from when it settles."""
    segments, references, hypotheses = [], [], []
    for clip, run in runs.items():
        lang = clip.parent.name
        timed = json.loads(clip.with_suffix(".words.json").read_text())
        spoken = [(part, end) for word, end in timed for part in yardstick.normalise(word, lang)]
        lines = [yardstick.normalise(line, lang) for line in clip.with_suffix(f".{lang}.txt").open()]
        ends = yardstick.carry_times(spoken, [word for line in lines for word in line])
        for first, last in pairwise([0, *accumulate(map(len, lines))]):
            start = float(max(ends[first - 1] if first else 0, ends[first] - 0.5))
            segments.append({"wav": clip.name, "offset": start, "duration": float(ends[last - 1]) - start})
        references += [
            " ".join(yardstick.normalise(line, target)) for line in clip.with_suffix(f".{target}.txt").open()
        ]
        screen = yardstick.watch(run.events, target)
        settled = (1000 * np.array(screen.settled_at)).tolist()
        hypotheses.append(
            {"source": clip.name, "prediction": " ".join(screen.words), "delays": settled, "elapsed": settled}
            | {"source_length": 1000 * run.audio_s}
        )
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("segments.json", "references.txt", "hypotheses.jsonl")]
        texts = json.dumps(segments), "\n".join(references), "\n".join(map(json.dumps, hypotheses))
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        inputs = load_resegmentation_inputs(str(paths[0]), None, str(paths[1]), str(paths[2]))
    instances, _ = omnisteval.resegment(*inputs)
    return round(omnisteval.YAALScorer(computation_aware=True, is_longform=True)(instances) / 1000, 2)


def whole_file_chrf(yardstick, clips, target):
    options = ["--lang", clips[0].parent.name, "--to", target, "--format", "txt"]
    texts = [
        " ".join(subprocess.check_output([*CAPTIONS, clip, *options], text=True).split()) for clip in clips
    ]
    return round(
        sacrebleu.corpus_chrf(texts, [[yardstick.reference(clip, target) for clip in clips]]).score, 2
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds corpus and yardstick")
    parser.add_argument("clips", nargs="+", help="such as en/talk-1, all in one language")
    parser.add_argument("--to", required=True)
    parser.add_argument("--keep", type=Path, help="folder that gets each clip's events")
    parser.add_argument("--replay", type=Path, help="folder of events kept earlier")
    parser.add_argument("--whole-file", action="store_true", help="only score the clips given as files")
    options = parser.parse_intermixed_args()
    yardstick = load_yardstick(options.shared / "yardstick")
    clips = [options.shared / "corpus" / f"{name}.flac" for name in options.clips]
    lang = clips[0].parent.name
    if options.whole_file:
        print(json.dumps({"whole_file_chrf": whole_file_chrf(yardstick, clips, options.to)}))
        return
    replay = options.replay and Replay(lang, options.to)
    runs = {}
    for clip in clips:
        audio = yardstick.decode(clip)
        if replay:
            events, cpu_s = replay.run(map(json.loads, (options.replay / f"{clip.stem}.jsonl").open()))
            runs[clip] = yardstick.Playback(events, len(audio) / yardstick.BYTES_PER_SECOND, cpu_s)
        else:
            runs[clip] = yardstick.play(audio, [*CAPTIONS, "-", "--lang", lang, "--to", options.to])
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            (options.keep / f"{clip.stem}.jsonl").write_text(
                "".join(f"{json.dumps(e)}\n" for e in runs[clip].events)
            )
    print(
        json.dumps(
            yardstick.score(runs, options.to) | {"long_yaal_s": long_yaal(yardstick, runs, options.to)}
        )
    )


if __name__ == "__main__":
    main()
