"""Terms, numbers, units, negations and formulas survive the real models, in whole sentences and live."""

import re

import pytest

from engine.glossary import Term, TermFinder
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation.incremental import LiveLine
from engine.translation.library import Library
from engine.translation.pipeline import Task, translate
from engine.translation.ranking import Leg
from engine.translation.translator import Hypothesis, Request
from tests.translation.driving import assert_promises_kept, spoken

GLOSSARY = (
    Term("Körper", "de", {"en": "field"}),
    Term("Eigenwert", "de", {"en": "eigenvalue"}),
    Term("set", "en", {"de": "Menge"}),
    Term("state", "en", {"de": "Zustand"}),
    Term("theorem", "en", {"de": "Satz"}),
    Term("finite group", "en", {"de": "endliche Gruppe"}),
    Term("Random Forest", keep=True),
)
CASES = [
    ("de", "Jeder endliche Körper ist perfekt.", "field"),
    ("de", "Die Eigenwerte sind positiv.", "(?i)eigenvalues"),
    ("de", "Wir leiten x hoch zwei ab.", "x²"),
    ("de", "Es sind 1.200 Meter bei 3,5 Prozent.", r"1,200 m.* 3\.5 ?(%|per)"),
    ("de", "Diese Methode funktioniert bei großen Zahlen leider nicht.", "not|n't"),
    ("en", "Every finite field is perfect.", "Körper"),
    ("en", "How many states do we have?", "viele Zustände "),
    ("en", "We go between two states.", "zwischen zwei Zuständen"),
    ("en", "The proof of the theorem is short.", "des Satzes"),
    ("en", "In a finite group this is true.", "einer endlichen Gruppe"),
    ("en", "We set the value of this set.", "^Wir (?!Menge).*Menge"),
    ("en", "Then a random forest makes the choice.", "Random Forest"),
    ("en", "The area is pi times r squared here.", "π × r²"),
    ("en", "It needs 1,500 milliseconds and 64 GB.", r"1\.500 (Millisekunden|ms).* 64 GB"),
    ("en", "This isn't true for any prime.", "nicht|kein"),
    ("en", "Dvořák wrote λ = 2^n on the board.", r"Dvořák.*λ = 2\^n"),
]


@pytest.fixture(scope="module")
def ask():
    library = Library(EngineSettings(), Device())
    routes = {"en": library.load("en", "de"), "de": library.load("de", "en")}
    return lambda request: translate(
        [Task(request, routes[request.source], TermFinder(GLOSSARY, request.source))]
    )[0]


@pytest.mark.parametrize(("lang", "said", "expected"), CASES)
def test_it_survives(ask, lang, said, expected):
    target = "de" if lang == "en" else "en"
    assert re.search(expected, ask(Request(lang, target, said))[0].text)

    live, versions = LiveLine(next(spoken(said, lang=lang)), target), []
    for live.source in spoken(said, lang=lang):
        while not live.closed and (request := live.request()):
            versions += filter(None, [live.accept(live.source, ask(request))])
    assert_promises_kept(versions)
    assert re.search(expected, versions[-1].text)
    assert "QX" not in "".join(caption.text for caption in versions)


def test_a_negation_that_comes_too_late_is_said_as_a_correction():
    class Stubborn:
        follows_instructions = False
        can_copy = staticmethod(bool)

        def translate(self, requests):
            return [[Hypothesis(f"{r.prefix} it." if r.prefix else "We do not need it.")] for r in requests]

    request = Request("de", "en", "Wir brauchen es nicht.", prefix="We need it", promised=7)
    [[best]] = translate([Task(request, ((Leg("stubborn", "de", "en"), Stubborn()),))])
    assert best.text == "We need … We do not need it."


def test_a_loop_is_cut_but_the_speakers_own_repetition_is_not():
    class Looping:
        follows_instructions = False

        def translate(self, requests):
            return [[Hypothesis("Yes, " + "it is based on " * 3)] for _ in requests]

    route = ((Leg("looping", "de", "en"), Looping()),)
    once, thrice = translate(
        [Task(Request("de", "en", "Ja " + "es beruht darauf " * n), route) for n in (1, 3)]
    )
    assert (once[0].text, thrice[0].text.count("based")) == ("Yes, it is based on", 3)


def test_through_english():
    route = Library(EngineSettings(), Device()).load("de", "fr")
    finder = TermFinder((Term("Körper", "de", {"fr": "corps"}),), "de")
    [[best, *_]] = translate(
        [Task(Request("de", "fr", "Der Körper hat 8 Elemente.", prefix="Le"), route, finder)]
    )
    assert [leg.target for leg, _ in route] == ["en", "fr"]
    assert re.match(r"Le corps .*8 éléments", best.text)


def test_a_sentence_that_the_model_only_copies_is_translated_in_parts(ask):
    said = (
        "Simultaneous speech translation, or SIMULST, is the process of translating spoken language into a "
        "text in another language in real time and enabling cross-language communication."
    )
    assert "Echtzeit" in ask(Request("en", "de", said))[0].text
