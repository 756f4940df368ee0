"""What a glossary does to recognition: terms recovered, terms invented, and WER.

    python benchmarks/glossary_recall.py SHARED en/talk-1 en/talk-2 [--live]

The corpus has no slides for its recordings, so a clip's own glossary is extracted from its reference
transcript, as from a lecturer's script. The other lecture's glossary comes from the corpus's slides.
Each clip is captioned with none, with its own and the other's together, and with the other's alone.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import jiwer
from clips import load_yardstick
from translation import CAPTIONS

from app.campus.terms.reading import glossary_from_slides
from app.campus.terms.tables import to_csv
from engine.scoring.transcripts import term_counts


def transcript(yardstick, clip, glossary, live):
    lang = clip.parent.name
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        Path(file.name).write_bytes(to_csv(glossary))
        options = ["--lang", lang, *(["--slides", file.name] if glossary else [])]
        if live:
            return yardstick.watch(
                yardstick.play(yardstick.decode(clip), [*CAPTIONS, "-", *options]).events, lang
            ).text
        return " ".join(
            subprocess.check_output([*CAPTIONS, clip, *options, "--format", "txt"], text=True).split()
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds corpus and yardstick")
    parser.add_argument("clips", nargs="+", help="such as en/talk-1")
    parser.add_argument("--live", action="store_true", help="play the clips at speaking pace")
    options = parser.parse_intermixed_args()
    yardstick, corpus = load_yardstick(options.shared / "yardstick"), options.shared / "corpus"
    totals = {run: Counter() for run in ("none", "own and other", "other")}
    for name in options.clips:
        clip = corpus / f"{name}.flac"
        lang = clip.parent.name
        reference = yardstick.reference(clip, lang)
        own = glossary_from_slides(clip.with_suffix(f".{lang}.txt"), lang)
        other = tuple(
            term
            for slides in sorted(corpus.glob(f"slides/{lang}_*"))
            for term in glossary_from_slides(slides, lang)
        )
        for run, glossary in zip(totals, ((), own + other, other), strict=True):
            text = transcript(yardstick, clip, glossary, options.live)
            missed = term_counts(own, reference, lang) - term_counts(own, text, lang)
            unsaid = term_counts(own + other, text, lang) - term_counts(own + other, reference, lang)
            if run == "none":
                missed_without, unsaid_without = missed, unsaid
            words = [" ".join(yardstick.normalise(each, lang)) for each in (reference, text)]
            totals[run].update(
                missed_without=missed_without.total(),
                recovered=(missed_without - missed).total(),
                newly_missed=(missed - missed_without).total(),
                invented=(unsaid - unsaid_without).total(),
                errors=round(jiwer.wer(*words) * len(words[0].split())),
                words=len(words[0].split()),
            )
            print(
                json.dumps(
                    {"clip": name, "glossary": run, "missed": missed, "invented": unsaid - unsaid_without},
                    ensure_ascii=False,
                ),
                flush=True,
            )
    for run, total in totals.items():
        print(json.dumps({"glossary": run, **total, "wer": round(100 * total["errors"] / total["words"], 1)}))


if __name__ == "__main__":
    main()
