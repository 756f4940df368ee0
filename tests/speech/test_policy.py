"""Committing, showing, cutting into lines and tidying: no model."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import AudimaxError
from engine.glossary import Term
from engine.languages import language_code
from engine.speech import display, policy
from engine.speech.lines import Lines, text_of
from engine.speech.terms import Terms
from engine.speech.tidy import hidden_spans
from tests.speech.driving import pieces


def test_words_commit_once_enough_audio_follows_and_doubtful_ones_later():
    assert policy.committable(pieces("one two three four five"), heard_s=1.7) == 2
    assert policy.committable(pieces("one two~ three four five"), heard_s=1.7) == 1
    assert policy.committable(pieces("one two~ three four five"), heard_s=9) == 4


def test_words_piled_on_one_moment_are_dropped():
    said = pieces("water and energy.")
    recited = [replace(piece, start=1.2, end=1.2) for piece in pieces("water and energy again")]
    assert policy.without_pile(said + recited, heard_s=2.0) == said
    assert policy.without_pile(said, heard_s=0.62) == said[:2]


def test_the_next_pass_decodes_again_what_is_doubtful_or_at_the_edge():
    def holding(text, before="", heard_s=9, probability=0.8):
        return [each.holds for each in policy.judged(pieces(text, probability), pieces(before), heard_s)]

    assert holding("one Papi~ three") == [True, False, True]
    assert holding("one Papi~ three", before="one Papi~") == [True, True, True]
    assert holding("one Papi~ three", before="one Papi") == [True, False, True]
    assert holding("one two three", heard_s=1) == [True, True, False]
    assert holding("one two.", heard_s=0.8, probability=1) == [True, True, False]


def test_improbable_words_are_disbelieved_unless_sure_ones_stand_beside_them():
    assert not policy.credible(pieces("so~ thank~ you~."))
    assert policy.credible(pieces("Papi~."), before=pieces("my name is"))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("it is very, very, very small", None),
        ("zero zero zero zero one", None),
        ("one zero one zero one zero one one", None),
        ("well " + "the " * 30, "well the"),
        ("so " + "we go on and " * 6, "so we go on and"),
    ],
)
def test_loops_are_told_from_meant_repeats(text, kept):
    start = policy.loop_start(pieces(text))
    assert (start and text_of(pieces(text)[:start])) == kept


@pytest.mark.parametrize(
    ("now", "before", "shown", "expected"),
    [
        ("the sun warms.", "the", "the", "the sun warms"),
        ("the sun worms~", "the", "the", "the sun"),
        ("the new~ york city", "the", "the", "the"),
        ("the Papi~ from", "the Papi~", "the", "the Papi from"),
        ("the", "the sun", "the sun", "the sun"),
        ("the son~ warms us", "the sun warms", "the sun warms", "the sun warms us"),
        ("the son~ warms us", "the son~ warms", "the sun warms", "the son warms us"),
    ],
)
def test_what_is_shown(now, before, shown, expected):
    assert text_of(display.tentative(pieces(now), pieces(before), pieces(shown), quiet_s=0)) == expected


def lines_of(text, lang="en"):
    lines = Lines(lang, 0, 0.0)
    return [c.text for c in lines.update(pieces(text)) + lines.close() if c.final]


def test_lines_end_with_sentences_but_not_with_abbreviations_or_ordinals():
    assert lines_of("Ask Dr. Lee. Is it 3.5? Yes.") == ["Ask Dr. Lee.", "Is it 3.5?", "Yes."]
    assert lines_of("Am 3. Mai z. B. Physik. Es war 1905. Gut.", "de") == [
        "Am 3. Mai z. B. Physik.",
        "Es war 1905.",
        "Gut.",
    ]


def test_endless_sentences_are_cut():
    assert all(line.endswith(",") for line in lines_of("one more short clause, " * 30))
    assert max(map(len, lines_of("word " * 300))) < 280


@given(
    st.lists(st.tuples(*[st.lists(st.sampled_from(["So", "go", "on.", "x,", "Why?", "12"]), max_size=4)] * 2))
)
def test_stable_text_never_changes_and_no_committed_word_is_lost(passes):
    lines, captions = Lines("en", 7, 0.0), []
    for committed, tentative in passes:
        captions += lines.update(pieces(" ".join(committed)), pieces(" ".join(tentative)))
    newest = {}
    for caption in captions + lines.close():
        if before := newest.get(caption.id):
            assert not before.final and caption.text.startswith(before.text[: before.stable])
        newest[caption.id] = caption
    assert all(caption.final for caption in newest.values())
    assert " ".join(c.text for c in newest.values()).split() == [word for said, _ in passes for word in said]


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ("by Kolmogorof~ himself", "by Kolmogorov himself"),
        ("the eigen~ value is", "the eigenvalue is"),
        ("two eigenvalues~ are", "two eigenvalues~ are"),
        ("the world~ is", "the world is"),
        ("the model is", "the model is"),
        ("use GPT4~ here", "use GPT4~ here"),
    ],
)
def test_only_doubtful_misspellings_of_a_term_are_mended(heard, expected):
    terms = Terms(
        tuple(map(Term, ["Kolmogorov", "eigenvalue", "module", "GPT3", "Whirled"])), "en", lambda text: [1]
    )
    assert text_of(terms.steer(pieces(heard))[0]) == text_of(pieces(expected))


def test_terms_that_nothing_sounds_like_stay_out_of_the_prompt():
    terms = Terms((Term("Kolmogorov"),), "en", lambda text: [1])
    terms.steer(pieces("good~ morning~ everybody~"))
    assert terms.hints == []
    assert terms.steer(pieces("by calm~ agoro~"))[1] is not None and terms.hints


@pytest.mark.parametrize(
    ("lang", "text", "shown"),
    [
        ("en", "So, um, the the result is uh small.", "So, the result is small."),
        ("en", "I, I think we uh we can.", "I think we can."),
        ("de", "Äh, wir wir treffen uns um acht.", "wir treffen uns um acht."),
        ("en", "Two times two is very, very small.", None),
        ("en", "He said that that umbrella is at UM.", None),
        ("de", "Die Zahl, die die Summe teilt.", None),
    ],
)
def test_tidying_hides_fillers_and_stammers_only(lang, text, shown):
    hidden = {index for start, end in hidden_spans(text, lang) for index in range(start, end)}
    assert "".join(c for index, c in enumerate(text) if index not in hidden) == (shown or text)


def test_languages_as_people_type_them():
    assert [language_code(typed) for typed in ("zh-CN", "DE", "de_AT", " German ")] == [
        "zh",
        "de",
        "de",
        "de",
    ]
    with pytest.raises(AudimaxError, match="'xq'"):
        language_code("xq")
