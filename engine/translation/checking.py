"""Tries a language pair's route on a few lecture sentences, as readers would get them."""

import math
import statistics
import time
import tomllib
from pathlib import Path

import regex
import sacrebleu
from babel.core import get_global
from msgspec import Struct
from wordfreq import available_languages, get_frequency_dict

from engine.models.catalogue import LANGUAGES
from engine.translation.guard import Guard
from engine.translation.library import Library, Route
from engine.translation.pipeline import Task, translate
from engine.translation.translator import Request

_FILE = Path(__file__).with_suffix(".toml")
SENTENCES: list[dict[str, str]] = tomllib.loads(_FILE.read_text("utf-8"))["sentence"]
SCRIPTS = {"Hans": r"\p{Han}", "Jpan": r"[\p{Han}\p{Hiragana}\p{Katakana}]", "Kore": r"\p{Hangul}"}
UNLISTED, FAR_LIKELIER = 1e-8, 1.0
"""A word's frequency, and powers of ten for each word."""


class Fault(Struct):
    kind: str
    said: str
    translation: str


class Result(Struct):
    source: str
    target: str
    models: list[str]
    chrf: float | None
    round_trip: bool
    """There is no reference in this language, so it is scored back in English, if that can be had."""
    ms: int
    """For a whole sentence; the median."""
    faults: list[Fault]


def check(library: Library, source: str, target: str) -> Result:
    route, english = library.load(source, target), [each["en"] for each in SENTENCES]
    if source in SENTENCES[0]:
        said = [each[source] for each in SENTENCES]
    else:
        said = _translated(library.load("en", source), english)[0]
    texts, times = _translated(route, said)
    round_trip, chrf = target not in SENTENCES[0], None
    if not round_trip:
        chrf = _chrf(texts, [each[target] for each in SENTENCES])
    elif any((each.source, each.target) == (target, "en") for each in library.routes()):
        chrf = _chrf(_translated(library.load(target, "en"), texts)[0], english)
    faults = [
        Fault(kind, sentence, text)
        for sentence, text in zip(said, texts, strict=True)
        for kind in faults_of(Request(source, target, sentence), text)
    ]
    models, ms = [leg.model for leg, _ in route], round(1000 * statistics.median(times))
    return Result(source, target, models, chrf, round_trip, ms, faults)


def faults_of(request: Request, translation: str) -> list[str]:
    guard = Guard(request, None, [])
    found = {
        "wrong language": not is_in_language(translation, request.target),
        # What had to be added in brackets was lost by the model.
        "lost number": bool(guard.lost(regex.sub(r" \[[^\]]*\]$", "", translation))),
        "lost negation": guard.lost_negation(translation),
        "loop": guard.loop(translation) is not None or guard.rambles(translation),
    }
    return [kind for kind, is_there in found.items() if is_there]


def is_in_language(text: str, lang: str) -> bool:
    """By its script, and among the languages of one script by how common its words are in each."""
    script = _script(lang)
    own_letters = len(regex.findall(SCRIPTS.get(script, rf"\p{{{script}}}"), text))
    if 2 * own_letters <= len(regex.findall(r"\p{L}", text)):
        return False
    rivals = [each for each in LANGUAGES if _script(each) == script and each in available_languages("small")]
    if lang not in rivals or len(rivals) == 1:
        return True
    words = regex.findall(r"[\p{L}\p{M}]+", text.casefold())

    def likelihood(candidate: str) -> float:
        frequencies = get_frequency_dict(candidate, "small")
        return statistics.fmean(math.log10(frequencies.get(word, UNLISTED)) for word in words)

    return max(map(likelihood, rivals)) - likelihood(lang) < FAR_LIKELIER


def _script(lang: str) -> str:
    return str(get_global("likely_subtags").get(lang, "und_Latn").split("_")[1])


def _translated(route: Route, sentences: list[str]) -> tuple[list[str], list[float]]:
    """One at a time, as in a lecture."""
    texts, times = [], []
    for sentence in sentences:
        began = time.perf_counter()
        [[best, *_]] = translate([Task(Request(route[0][0].source, route[-1][0].target, sentence), route)])
        texts.append(best.text)
        times.append(time.perf_counter() - began)
    return texts, times


def _chrf(texts: list[str], references: list[str]) -> float:
    return round(sacrebleu.corpus_chrf(texts, [references]).score, 1)
