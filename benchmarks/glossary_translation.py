"""How often a fixed translation is used, in whole sentences and word by word.

    python benchmarks/glossary_translation.py SHARED [--lines N]

The sentences are the corpus's talks. The glossary is model-written, and prefers translations that
the models do not choose by themselves. A term that only stands in brackets after the sentence
counts as not used.
"""

import argparse
import json
import re
from pathlib import Path

import sacrebleu

from engine.caption import Caption
from engine.glossary import Term, TermFinder
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation.incremental import LiveLine
from engine.translation.library import Library
from engine.translation.pipeline import Task, translate

FIXED = {
    ("en", "de"): """dataset = Datenbestand; language model = Sprachmodell; benchmark = Vergleichstest;
        prompt = Eingabeaufforderung; baseline = Grundlinie; token = Textbaustein; annotator = Bearbeiter;
        latency = Verzugszeit; paper = Fachartikel; embedding = Einbettung; watermark = Wasserzeichen;
        fine-tuning = Nachtraining; performance = Güte; task = Teilaufgabe""",
    ("de", "en"): """Datensatz = corpus; Sprachmodell = language model; Aufgabe = assignment;
        Ansatz = ansatz; Leistung = efficacy; Latenz = lag; Wasserzeichen = watermark; Satz = utterance;
        Einbettung = embedding; Genauigkeit = exactness; Ergebnis = finding; Methode = technique""",
}


def spoken(text, lang, live):
    words = text.split()
    for count in range(1 if live else len(words), len(words) + 1):
        final = count == len(words)
        said, stable = (" ".join(words[:end]) for end in (count, count if final else max(0, count - 2)))
        yield Caption(lang=lang, id=0, text=said, stable=len(stable), final=final, start=0, end=0)


def translated(text, route, finder, live):
    captions = list(spoken(text, route[0][0].source, live))
    line = LiveLine(captions[0], route[-1][0].target)
    for line.source in captions:
        while not line.closed and (request := line.request()):
            line.accept(line.source, translate([Task(request, route, finder)])[0])
    return line.sent.text


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds corpus")
    parser.add_argument("--lines", type=int, default=40, help="how many lines with terms")
    options = parser.parse_args()
    library = Library(EngineSettings(), Device())
    for (source, target), listed in FIXED.items():
        entries = (entry.strip().split(" = ") for entry in listed.split(";"))
        finder = TermFinder(tuple(Term(text, source, {target: fixed}) for text, fixed in entries), source)
        sides = (
            (options.shared / f"corpus/text/talks.{lang}.txt").read_text().splitlines()
            for lang in (source, target)
        )
        lines = [pair for pair in zip(*sides, strict=True) if finder.find(pair[0])]
        said, references = zip(*lines[:: max(1, len(lines) // options.lines)][: options.lines], strict=True)
        route = library.load(source, target)
        for name, terms, live in (
            ("without", None, False),
            ("sentences", finder, False),
            ("live", finder, True),
        ):
            texts = [translated(text, route, terms, live) for text in said]
            used = wanted = 0
            for text, translation in zip(said, texts, strict=True):
                fixed = [found.term.translations[target].lower() for found in finder.find(text)]
                inline = re.sub(r"\[.*?\]", "", translation).lower().replace("ä", "a")
                used += sum(
                    min(fixed.count(term), inline.count(term.replace("ä", "a"))) for term in set(fixed)
                )
                wanted += len(fixed)
            chrf = round(sacrebleu.corpus_chrf(texts, [references]).score, 1)
            print(
                json.dumps(
                    {"pair": f"{source}-{target}", "run": name, "used": used, "of": wanted, "chrf": chrf}
                ),
                flush=True,
            )


if __name__ == "__main__":
    main()
