"""Time and memory of `audimax evaluate` on a 90-minute lecture, or on several of them in one file.

    python benchmarks/scoring.py SHARED [--lectures 10] [--cases NAME...]

The reference is drawn from the corpus's sentences, and the hypotheses are spoiled copies of it.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path

from clips import AUDIMAX, print_table

UNITS_IN_A_LECTURE = {"en": 13_500, "zh": 24_000}
CASES = ["text", "log", "two systems", "shuffled", "zh text", "zh shuffled"]


def live_log(lines):
    """An update for each word, at 150 words a minute."""
    clock = 0.0
    for number, words in enumerate(lines):
        start = clock
        for count in range(1, len(words) + 1):
            clock += 0.4
            update = {"id": number, "text": " ".join(words[:count]), "final": count == len(words)}
            yield json.dumps(update | {"start": start, "end": clock, "seen": clock + 1})


def files(corpus, case, lectures):
    lang, generator = "zh" if case.startswith("zh") else "en", random.Random(0)
    split, space = (list, "") if lang == "zh" else (str.split, " ")
    known = [
        split(line)
        for path in sorted(corpus.glob(f"text/*.{lang}.txt"))
        for line in path.read_text().splitlines()
    ]
    vocabulary = [word for line in known for word in line]
    lines = generator.choices(known, k=lectures * UNITS_IN_A_LECTURE[lang] * len(known) // len(vocabulary))

    def spoiled():
        """Of twenty words, one is missing, one wrong and one followed by another."""
        for line in lines:
            ways = (
                [[], [other], [word, other], *[[word]] * 17]
                for word, other in zip(line, generator.choices(vocabulary, k=len(line)), strict=True)
            )
            yield [word for way in ways for word in generator.choice(way)]

    texts = {
        "reference": "\n".join(map(space.join, lines)),
        "hypothesis": "\n".join(map(space.join, spoiled())),
    }
    if case == "log":
        texts["hypothesis"] = "\n".join(live_log(spoiled()))
    elif case == "two systems":
        texts["baseline"] = "\n".join(map(space.join, spoiled()))
    elif case.endswith("shuffled"):  # the worst for TER, and each file is a single line
        texts["reference"] = texts["reference"].replace("\n", " ")
        texts["hypothesis"] = " ".join(space.join(generator.sample(line, len(line))) for line in lines)
    return lang, texts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds corpus")
    parser.add_argument("--lectures", type=int, default=1)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options, rows = parser.parse_args(), []
    for case in options.cases:
        lang, texts = files(options.shared / "corpus", case, options.lectures)
        with tempfile.TemporaryDirectory() as folder:
            command = [AUDIMAX, "evaluate", "--lang", lang, "--json"]
            for role, text in texts.items():
                Path(folder, role).write_text(text)
                command += [f"--{role}", Path(folder, role)]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                wer, used = json.load(process.stdout)["wer"], os.wait4(process.pid, 0)[2]
        seconds = round(used.ru_utime + used.ru_stime, 1)
        rows.append({"case": case, "wer": wer, "processor seconds": seconds, "MB": used.ru_maxrss // 1024})
    print_table(rows)


if __name__ == "__main__":
    main()
