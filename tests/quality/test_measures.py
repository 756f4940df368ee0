import random
import subprocess
import sys

import jiwer
import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.significance import PairedTest
from scipy import stats

from engine.glossary import Term
from engine.scoring import ratings, significance
from engine.scoring.alignment import Alignment
from engine.scoring.documents import Document
from engine.scoring.report import System
from engine.scoring.transcripts import term_counts, word_errors
from engine.scoring.translations import measures


def system(reference, hypothesis, lang="en"):
    return System([Document(reference.split("\n"))], [Document(hypothesis.split("\n"))], lang)


def figures(reference, hypothesis, lang="en"):
    return system(reference, hypothesis, lang).figures()


@pytest.mark.parametrize(
    ("reference", "hypothesis", "lang", "wer", "accuracy"),
    [
        ("rain on Monday morning", "rain Monday morning", "en", 25, 75),
        ("rain on Monday morning", "rain mundane morning", "en", 50, 75),
        ("rain on Monday morning", "rain on this Monday morning", "en", 25, 75),
        ("rain on Monday morning", "", "en", 100, 0),
        ("a b c d e f g h i j", "a x", "en", 90, 30),
        ("Well, it's a “long-term” U.S. plan.", "Well its a long term US plan", "en", 0, 100),
        ("It rains. We stay.", "It rains we stay", "en", 0, 100),
        ("we saw twenty-one ships", "we saw 21 ships", "en", 40, 100),
        ("we saw twenty-one ships", "we saw 22 ships", "en", 40, 80),
        ("up 50% in 1984 alone", "up fifty percent in nineteen eighty-four alone", "en", 100, 100),
        ("about 1,000 or 3.5", "about 1000 or 35", "en", 25, 75),
        ("es sind 2,5 Meter", "es sind zwei Komma fünf Meter", "de", 75, 100),
        ("今天天气很好。", "今天 天汽 很好", "zh", 16.67, 83.33),
        ("有二百零五个", "有205个", "zh", 66.67, 100),
        ("यह किताब है", "यह कताब है", "hi", 33.33, 66.67),
    ],
)
def test_wer_and_caption_accuracy(reference, hypothesis, lang, wer, accuracy):
    found = figures(reference, hypothesis, lang)
    assert (found["wer"], found["caption_accuracy"]) == (wer, accuracy)


def test_capitals_are_one_style_error_an_incident():
    found = figures("we flew to New York City and then to Rome", "we flew to new york city and then to rome")
    assert (found["wer"], found["caption_accuracy"], found["caption_accuracy_without_style"]) == (0, 80, 100)


@pytest.mark.parametrize(
    ("lang", "segments", "pieces"),
    [
        ("en", ["He left.", "She said no, twice."], ["He left the room.", '"She said" no.']),
        ("en", ["One two.", "Three four.", "Five six."], ["One two.", "", "Five six."]),
        ("en", ["One two.", "…", "Five six."], ["One two.", "", "Well, five six."]),
        ("zh", ["你好。", "书很好。"], ["您好吗？", "《书》很好。"]),
    ],
)
def test_the_hypothesis_is_cut_where_the_reference_is(lang, segments, pieces):
    assert (
        Alignment(segments, ("" if lang == "zh" else " ").join(filter(None, pieces)), lang).pieces() == pieces
    )


WORDS = st.lists(st.sampled_from(["a", "b", "c", "d.", "(e)", "-"]), max_size=12).map(" ".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(WORDS, min_size=1, max_size=6), st.lists(WORDS, max_size=3).map(" ".join))
def test_cutting_loses_nothing_and_costs_no_edit(segments, text):
    alignment = Alignment(segments, text, "en")
    assert " ".join(alignment.pieces()).split() == text.split()
    whole = jiwer.process_words(*(" ".join(filter(str.isalpha, each)) for each in ("".join(segments), text)))
    errors = sum(word_errors(*pair) for pair in alignment.word_pairs())
    assert errors == whole.substitutions + whole.deletions + whole.insertions


def noisy_corpus(
    *rates, vocabulary=("the", "The", "model", "learns", "a", "rule,", "fast.", "we", "see", "it")
):
    generator = random.Random(0)
    segments = [generator.choices(vocabulary, k=generator.randint(3, 18)) for _ in range(50)]

    def spoiled(words, rate):
        words = [generator.choice(vocabulary) if generator.random() < rate else word for word in words]
        return " ".join(words[2:] + words[:2] if generator.random() < rate else words)

    return [[spoiled(words, rate) for words in segments] for rate in (0, *rates)]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_scores_are_sacrebleus(lang):
    segments, pieces = (
        noisy_corpus(0.4) if lang == "en" else noisy_corpus(0.4, vocabulary=["模型", "学", "的", "，", "GPU"])
    )
    asian = lang == "zh"
    theirs = {
        "bleu": sacrebleu.BLEU(trg_lang=lang),
        "chrf": sacrebleu.CHRF(),
        "ter": sacrebleu.TER(case_sensitive=True, normalized=asian, asian_support=asian),
    }
    for name, measure in measures(lang).items():
        expected = theirs[name].corpus_score(pieces, [segments]).score
        assert measure.score(measure.count(segments, pieces).sum(axis=0)) == pytest.approx(expected)


def test_line_breaks_do_not_matter_and_a_single_line_is_cut_into_sentences():
    lines = [f"Sentence number {n} is about topic {n * n}." for n in range(100, 300)]
    output = [line.replace("about", "on") for line in lines]
    expected = figures("\n".join(lines), "\n".join(output))
    assert figures(" ".join(lines), " ".join(output)) == expected and expected["segments"] == 200


def test_terms_are_counted_inflected_nested_and_in_text_without_capitals():
    glossary = (Term("Menge", "de"), Term("leere Menge", "de"), Term("set", "en", {"de": "Satz"}))
    assert term_counts(glossary, "Die leere Menge und Mengen, ein Satz", "de") == {
        "Menge": 2,
        "leere Menge": 1,
        "Satz": 1,
    }
    assert (
        term_counts(glossary, "die menge", "de") == term_counts(glossary, "DIE MENGE", "de") == {"Menge": 1}
    )


@pytest.mark.parametrize(("losses", "p"), [(0, 0.016), (1, 0.125), (2, 0.453)])
def test_the_sign_test_on_seven_speakers(losses, p):
    assert round(significance.sign_test([2] * losses + [0] * (7 - losses) + [1], [1] * 8), 3) == p


def test_tests_on_segments_and_speakers():
    one, other = [0, 0, 1, 0, 2, 0, 0, 1], [1, 2, 1, 1, 5, 0, 1, 0]
    assert significance.matched_pairs(one, other) == pytest.approx(stats.ttest_rel(one, other).pvalue)
    assert significance.mcnemar(one, other) == pytest.approx(stats.binomtest(1, 5).pvalue)
    assert significance.wilcoxon(range(1, 8), [0] * 7) == pytest.approx(2 / 128)


def test_equal_systems_do_not_differ():
    same = System([Document(["a b c", "d e"])] * 2, [Document(["a x c d e"])] * 2, "en")
    assert set(same.p_values(same).values()) == {1}


def test_randomisation_agrees_with_sacrebleus():
    segments, one, other = noisy_corpus(0.2, 0.25)
    bleu = measures("en")["bleu"]
    ours = significance.randomisation(bleu, bleu.count(segments, one), bleu.count(segments, other))
    test = PairedTest([("one", one), ("other", other)], {"BLEU": sacrebleu.BLEU()}, [segments], "ar")
    assert 0.01 < ours < 0.99 and ours == pytest.approx(test()[1]["BLEU"][1].p_value, abs=0.02)


def test_agreement():
    # Two thirds of the pairs agree, and chance gives half.
    assert ratings.kappa(
        [["a", "a", "a"], ["b", "b", "b"], ["a", "a", "b"], ["a", "b", "b"], ["a"]]
    ) == pytest.approx(1 / 3)
    units = [[1, 2, 2], [4, 5], [3, 3, 1, 2], [5]]
    values = np.concatenate(units[:3])
    observed = sum((np.subtract.outer(unit, unit) ** 2).sum() / (len(unit) - 1) for unit in units[:3]) / 9
    assert ratings.alpha(units) == pytest.approx(
        1 - observed / ((np.subtract.outer(values, values) ** 2).sum() / 72)
    )
    assert ratings.kappa([[1, 1]]) is ratings.alpha([[1], [2]]) is None
    assert ratings.z_scores([10, 20, 30]) == [-1, 0, 1] and ratings.z_scores([5, 5]) == [None, None]


def test_libraries_load_only_where_they_are_needed():
    code = """
import sys, app.commands.evaluate, app.features.quality.feature
assert not {"jiwer", "sacrebleu", "omnisteval", "scipy"} & set(sys.modules)
import engine.scoring.report
assert not {"mosestokenizer", "scipy"} & set(sys.modules)  # omnisteval brings the first, under the LGPL
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
