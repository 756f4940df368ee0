"""Quality and speed of every language pair on offer, on whole sentences.

    python benchmarks/translation_pairs.py SHARED [--lines N] [--pairs en-es ...]

`copy_chrf` is the score of leaving the source untranslated, and `in_language` the share of lines
whose words are likeliest in the target language. A pair with no reference is scored on its way
back into English through Flan-T5, which understates it. --pairs with AUDIMAX_TRANSLATION_MODEL
set to a T5 model also measures pairs that are not offered.
"""

import argparse
import json
import time
from pathlib import Path

import sacrebleu
from wordfreq import zipf_frequency

from engine.bus.messages import Translate
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation.jobs import Job
from engine.translation.library import Library
from engine.translation.ranking import Leg

LANGUAGES = ("en", "de", "fr", "es", "it", "ro", "pl", "cs")


def translated(route, texts):
    job = Job(Translate("benchmark", route[0][0].source, route[-1][0].target, tuple(texts)))
    while not job.finished:
        job.advance(route, hurried=False)
    return job.translations()


def language_of(text):
    return max(LANGUAGES, key=lambda lang: sum(zipf_frequency(word, lang) for word in text.split()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds corpus")
    parser.add_argument("--lines", type=int, default=50)
    parser.add_argument("--pairs", nargs="+")
    options = parser.parse_args()
    settings = EngineSettings()
    library = Library(settings, Device())
    news = {
        path.suffixes[0][1:]: path.read_text().splitlines()[: options.lines]
        for path in (options.shared / "corpus/text").glob("news.*")
    }
    offered = [f"{route.source}-{route.target}" for route in library.routes() if route.source in news]
    for pair in options.pairs or offered:
        source, target = pair.split("-")
        if settings.translation_model:
            [(_, chosen)] = (
                library.load("de", "en") if "flan" in settings.translation_model else library.load("en", "de")
            )
            route = ((Leg(settings.translation_model, source, target), chosen),)
        else:
            route = library.load(source, target)
        began = time.process_time()
        texts = translated(route, news[source])
        figures = {"pair": pair, "ms_a_line": round(1000 * (time.process_time() - began) / len(texts))}
        figures["in_language"] = round(sum(language_of(text) == target for text in texts) / len(texts), 2)
        reference = news.get(target)
        if reference is None:
            [(leg, flan)] = library.load("de", "en")
            texts, reference = translated(((Leg(leg.model, target, "en"), flan),), texts), news["en"]
            figures["scored"] = "back in English"
        else:
            figures["copy_chrf"] = round(sacrebleu.corpus_chrf(news[source], [reference]).score, 1)
        figures["chrf"] = round(sacrebleu.corpus_chrf(texts, [reference]).score, 1)
        figures["bleu"] = round(sacrebleu.corpus_bleu(texts, [reference]).score, 1)
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
