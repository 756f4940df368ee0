"""`audimax captions FILE` beside faster-whisper, each as a whole command, with the same model."""

import subprocess
import sys
import time
from pathlib import Path

import clips
import jiwer

FASTER_WHISPER = """
import sys, faster_whisper
kind, folder, clip, lang = sys.argv[1:]
model = faster_whisper.WhisperModel(folder, compute_type="int8")
if kind == "batched":
    model = faster_whisper.BatchedInferencePipeline(model)
print(*(segment.text for segment in model.transcribe(clip, language=lang)[0]))
"""


def main():
    parser = clips.parser(__doc__, ["en/talk-*", "de/read-*"])
    parser.add_argument(
        "--peer-model", type=Path, required=True, help="whisper-small from the stock converter"
    )
    options = parser.parse_args()
    measure, rows = clips.yardstick(options), []

    def command(system, clip, lang):
        if system == "Audimax":
            return [clips.AUDIMAX, "captions", clip, "--lang", lang, "--format", "txt"]
        peer = [sys.executable, "-c", FASTER_WHISPER, system.split()[-1], options.peer_model, clip, lang]
        return [*clips.PEER_ALLOCATOR, "OMP_NUM_THREADS=2", "env", "-u", "GOMP_SPINCOUNT", *peer]

    for pattern in options.clips:
        found = clips.find(options.corpus, pattern)
        lang = found[0].parent.name
        for system in ("Audimax", "faster-whisper", "faster-whisper batched"):
            started = time.perf_counter()
            texts = [subprocess.check_output(command(system, clip, lang), text=True) for clip in found]
            row = {"clips": pattern, "system": system, "seconds": round(time.perf_counter() - started, 1)}
            references = [measure.reference(clip, lang) for clip in found]
            if all(references):
                said, heard = (
                    [" ".join(measure.normalise(t, lang)) for t in ts] for ts in (references, texts)
                )
                row["wer"] = round(100 * jiwer.wer(said, heard), 1)
            rows.append(row)
    clips.print_table(rows)


if __name__ == "__main__":
    main()
