import random

import pytest

from app.core.common_words import common_words, written_in
from app.features.slides.matching import Follower, Index, align
from app.features.slides.rendering import readable
from tests.slides.lecturing import PAGES, TALK

TEXTS = ["\n".join(page) for page in PAGES]


def index(texts=TEXTS, lang="en"):
    return Index(texts, common_words(lang))


def follow(lines, texts=TEXTS, lang="en"):
    return list(map(Follower(index(texts, lang)).hear, lines))


def test_it_follows_a_talk_and_holds_still_through_small_talk():
    lines = [said for line in TALK for said in (line, "Is that clear so far?", "")]
    assert follow(lines) == [page for page in (1, 2, 3, 4) for _line in range(3)]


def test_one_line_makes_no_leap_but_a_few_do():
    assert follow([TALK[0], TALK[3], TALK[0], TALK[0]]) == [1, 1, 1, 1]
    assert follow([TALK[0]] + [TALK[3]] * 5)[-1] == 4


def test_lines_that_alternate_between_two_pages_do_not_flap():
    assert follow([TALK[0], TALK[1]] * 6) == [1] + [2] * 11


def test_pictures_are_stepped_over_and_a_slide_builds_up():
    texts = [TEXTS[0], "", TEXTS[1], f"{TEXTS[1]}\n{TEXTS[2]}"]
    assert follow(TALK[:3], texts) == [1, 3, 4]


def test_chinese_needs_no_spaces():
    texts = ["矩阵的特征值", "随机游走的收敛速度", "平面图的四色定理"]
    assert follow(["我们先算特征值", "随机游走多快收敛呢", "四色定理很有名"], texts, "zh") == [1, 2, 3]


@pytest.mark.parametrize("texts", [["", ""], [TEXTS[0]]])
def test_a_deck_with_nothing_to_choose_from_stays_put(texts):
    assert follow(TALK, texts) == align(index(texts), TALK) == [1] * 4


def test_with_hindsight_a_turn_is_placed_at_its_first_line_and_an_aside_is_ignored():
    lines = [TALK[0], TALK[3], TALK[0]] + [TALK[2]] * 4
    assert align(index(), lines) == [1] * 3 + [3] * 4
    assert follow(lines)[3] == 1


def test_any_talk_gives_pages_of_the_deck():
    chance, words = random.Random(1), " ".join(TALK).split()
    for _round in range(30):
        lines = [" ".join(chance.choices(words, k=chance.randrange(400))) for _line in range(10)]
        assert {*follow(lines), *align(index(), lines, chance.randint(1, 9))} <= {1, 2, 3, 4}


def test_a_pages_text_is_whole_sentences_without_the_footer():
    page = "Title {0}\r\nI First point, which\r\nwraps.\r\n• Gr¨abe’s {0} point\r\nSummer term – {1}"
    texts = readable([page.format(word, number) for number, word in enumerate("abcdefgh")])
    assert texts[2] == "Title c\nFirst point, which wraps.\nGräbe’s c point"


@pytest.mark.parametrize(
    ("text", "expected", "found"),
    [
        ("What is the use of this?", "zh", "en"),
        ("Was ist das für eine Matrix?", "en", "de"),
        ("LAPACK 是什么？", "en", "zh"),
        ("the kernel 是什么意思", "zh", "zh"),
        ("Pourquoi est-ce que la matrice a un noyau ?", "fr", "fr"),
        ("Laplacian?", "tr", "tr"),
    ],
)
def test_a_texts_language_is_the_expected_one_unless_clearly_not(text, expected, found):
    assert written_in(text, expected, ("de", "en")) == found
