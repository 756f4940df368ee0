"""The parts that need no model."""

import csv
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.glossary import Term, TermFinder
from engine.models import catalogue, download
from engine.models.catalogue import LANGUAGES, M2M100_LANGUAGES, TRANSLATION_MODELS, find
from engine.models.device import Device
from engine.settings import EngineSettings
from engine.translation import seq2seq
from engine.translation.availability import obstacles
from engine.translation.formulas import formulas
from engine.translation.guard import Guard
from engine.translation.incremental import LiveLine, Policy
from engine.translation.inflection import plural
from engine.translation.quantities import localised
from engine.translation.ranking import Ranking
from engine.translation.sentences import LONGEST_PIECE, sentences, units
from engine.translation.translator import Hypothesis, Request
from tests.translation.driving import assert_promises_kept, line

WORDS = st.lists(
    st.sampled_from(["the", "ring", "is,", "Finite.", "not", "3.5", "域", "好。", "…"]), max_size=4
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data(), st.sampled_from(["de", "zh"]))
def test_stable_text_never_changes_whatever_speech_and_model_do(data, target):
    live, stable, versions = LiveLine(line("", final=False), target, Policy(margin=0)), [], []
    for left in reversed(range(8)):
        stable += data.draw(WORDS)
        text = " ".join(stable + (data.draw(WORDS) if left else []))
        live.source = line(text, final=not left, stable=len(" ".join(stable)))
        continues = data.draw(st.booleans())
        while not live.closed and (request := live.request(continues)):
            answers = [f"{request.prefix} {' '.join(data.draw(WORDS))}".strip() for _ in range(2)]
            versions += filter(None, [live.accept(live.source, list(map(Hypothesis, answers)), continues)])
    assert_promises_kept(versions)


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Meier kam am 3. Mai, z. B. um 9.30 Uhr.", "Wirklich?", "„Ja!“", "Gut."],
        ["See Fig. 2, i.e. this one.", "Then we stop."],
        ["今天下雨。", "明天呢？"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("text", ["word " * 999, "clause, " * 999, "字" * 999])
def test_text_without_full_stops_is_cut_and_nothing_is_lost(text):
    assert max(map(len, sentences(text))) <= LONGEST_PIECE
    assert "".join(sentences(text)).replace(" ", "") == text.replace(" ", "")


def test_chinese_is_counted_in_characters():
    assert units("用 LAPACK 算3.5次", "zh") == ["用", " LAPACK", " 算", "3.5", "次"]


@pytest.mark.parametrize(
    ("lang", "said", "expected"),
    [
        ("de", "also x hoch zwei.", ["x²"]),
        ("de", "e hoch minus x", ["e⁻ˣ"]),
        ("de", "a Quadrat plus b Quadrat ist gleich c-Quadrat", ["a² + b²", "c²"]),
        ("de", "die Wurzel aus 2 mal Pi", ["√2 × π"]),
        ("de", "f von x geteilt durch n Fakultät", ["f(x) / n!"]),
        ("de", "zwei mal am Tag ist drei hoch, z. B. ein Quadrat", []),
        ("en", "2 to the power of 10 minus one", ["2¹⁰ − 1"]),
        ("en", "a plus b is x to the y", ["a + b", "x^y"]),
        ("en", "five times a day, from one to the two others", []),
    ],
)
def test_spoken_formulas(lang, said, expected):
    assert [symbols for _, _, symbols in formulas(said, lang)] == expected


@pytest.mark.parametrize(
    ("number", "source", "target", "expected"),
    [
        ("1.200,5", "de", "en", "1,200.5"),
        ("3,5", "de", "zh", "3.5"),
        ("3.141", "en", "de", "3,141"),
        ("3.11", "en", "de", None),
        ("12.03.2027", "de", "en", None),
    ],
)
def test_separators(number, source, target, expected):
    assert localised(number, source, target) == expected


@pytest.mark.parametrize(
    ("source", "said", "target", "right", "wrong"),
    [
        ("en", "It is not 3.5 km in 2020.", "zh", "在2020年不是3.5公里。", "在2020年是3.5公里。"),
        ("en", "It has 25 parts.", "fa", "۲۵ بخش دارد", "۵ بخش دارد"),
        (
            "en",
            "In the 1990s it cost 5 percent.",
            "de",
            "In den 1990ern kostete es 5 %.",
            "In den 1990ern kostete es 5.",
        ),
        ("de", "Das ist nicht möglich.", "en", "That is impossible.", "That is possible."),
    ],
)
def test_faults_are_told_from_other_ways_to_say_it(source, said, target, right, wrong):
    guard = Guard(Request(source, target, said), None, [])
    assert guard.faults(right) == 0 < guard.faults(wrong)


def test_separators_are_mended_in_no_other_number():
    attempt = Guard(Request("de", "en", "3,5 von 35"), None, []).attempt()
    assert attempt.restore("3,5 of 35") == "3.5 of 35"


def test_a_word_that_only_the_second_model_cannot_read_is_left_to_the_first():
    first = SimpleNamespace(follows_instructions=False, can_copy=lambda text: True)
    second = SimpleNamespace(follows_instructions=False, can_copy=str.isascii)
    guard = Guard(Request("ru", "de", "Сегодня λ растёт."), None, [first, second])
    assert guard.attempt().request.text == "Сегодня QX1 растёт."


def test_a_changed_unit_or_number_is_put_back():
    guard = Guard(Request("de", "en", "Nach 5 Kilometern sind es 3."), None, [])
    assert guard.lost("After five kilometres it is three.") == []
    attempt = guard.attempt(guard.lost("After 5 miles it is 4."))
    assert attempt.request.text == "Nach QX1 sind es QX2."
    assert attempt.restore("After QX1 it is QX2.") == "After 5 km it is 3."


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "en",
            "Hash-tables, a hash, table and IT in C++; it is a sextant.",
            ["Hash-tables", "hash", "IT", "C++"],
        ),
        ("de", "Wir folgen den Folgen in der Reihenfolge.", ["Folgen"]),
        ("zh", "这个数列用C++写", ["数列", "C++"]),
    ],
)
def test_finding_terms(lang, text, expected):
    glossary = (
        Term("hash", "en"),
        Term("hash table", "en"),
        Term("IT"),
        Term("C++"),
        Term("Folge", "de", {"zh": "数列"}),
    )
    assert [text[found.start : found.end] for found in TermFinder(glossary, lang).find(text)] == expected


def best(source, target, device):
    plans = Ranking(TRANSLATION_MODELS, device).plans(source, target)
    return [leg.model.rpartition("/")[2] for plan in plans[:1] for leg in plan]


@pytest.mark.parametrize(
    ("pair", "on_a_processor", "on_a_card"),
    [
        ("de-pl", ["opus-mt-de-pl"], None),
        ("de-zh", ["opus-mt-de-en", "opus-mt-en-zh"], None),
        ("de-fa", ["m2m100_418M"], None),
        ("en-hi", ["m2m100_418M"], None),
        ("en-ur", ["m2m100_418M"], None),
        ("en-uk", ["opus-mt-tc-big-en-zle"], None),
        ("en-fr", ["opus-mt-en-fr"], ["opus-mt-tc-big-en-fr"]),
        ("de-ta", [], ["madlad400-3b-mt"]),
    ],
)
def test_the_ranking(pair, on_a_processor, on_a_card):
    assert best(*pair.split("-"), Device()) == on_a_processor
    assert best(*pair.split("-"), Device("cuda", memory_gb=15)) == (on_a_card or on_a_processor)


def test_weak_routes_are_known_and_unusable_ones_are_no_fallback():
    ranking = Ranking(TRANSLATION_MODELS, Device())
    weak = {
        target: [ranking.is_weak(plan) for plan in ranking.plans("en", target)]
        for target in ("de", "ur", "zh")
    }
    assert weak == {"de": [False, False, True], "ur": [True], "zh": [False, False]}


def test_models_with_several_targets_are_told_which():
    tags = {name: find(f"Helsinki-NLP/opus-mt-{name}").tags for name in ("en-bg", "en-zh", "tc-big-en-zle")}
    assert tags == {
        "en-bg": {"bg": ">>bul<<"},
        "en-zh": {"zh": ">>cmn_Hans<<"},
        "tc-big-en-zle": {"ru": ">>rus<<", "uk": ">>ukr<<"},
    }


def test_every_score_has_its_source_and_its_model():
    rows = list(csv.DictReader(Path(catalogue.__file__).with_name("scores.csv").read_text().splitlines()))
    assert all(
        "-MT-leaderboard/" in row["source"] and row["pair"] in find(row["model"]).scores for row in rows
    )


def test_byte_pieces_become_characters():
    assert seq2seq._joined("Es", ["▁", "<0xEA>", "<0xB0>", "<0x80>", "▁und", "<0xEA>", "."]) == "Es 가 und."


@pytest.mark.parametrize(
    ("lang", "terms", "expected"),
    [
        ("de", "Zahl, Eigenraum, Vektor, Feld, Teil", "Zahlen, Eigenräume, Vektoren, Felder, Teile"),
        ("de", "Regel, Winkel, endlicher Körper, CPU", "Regeln, Winkel, endliche Körper, CPU"),
        ("fr", "signal, valeur propre, table de hachage", "signaux, valeurs propres, tables de hachage"),
        ("es", "función, espacio vectorial", "funciones, espacios vectoriales"),
        ("en", "identity, proof of work, basis", "identities, proof of work, basis"),
        ("zh", "状态", "状态"),
    ],
)
def test_plurals(lang, terms, expected):
    assert ", ".join(plural(term, lang) for term in terms.split(", ")) == expected


def test_every_language_is_covered_by_models_that_allow_commercial_use():
    assert len(LANGUAGES) >= 20
    assert set(LANGUAGES) <= set(M2M100_LANGUAGES)
    assert {lang for model in TRANSLATION_MODELS for lang in model.pairs.replace("-", " ").split()} <= set(
        LANGUAGES
    )
    assert {model.licence for model in TRANSLATION_MODELS} <= {"Apache-2.0", "MIT", "CC-BY-4.0"}


def test_the_hub_is_asked_once_for_a_series(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(download, "locate", lambda name, revision: asked.append(name))
    assert obstacles(TRANSLATION_MODELS, EngineSettings(models_dir=tmp_path)) == {}
    assert sum("opus-mt" in name for name in asked) == 1
