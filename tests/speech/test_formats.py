from itertools import pairwise
from xml.etree import ElementTree

import pysubs2
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from engine.caption import Caption, Word
from engine.cues import cues
from engine.formats import WRITERS


def lines(*texts, lang="en", seconds=4.0):
    return [
        Caption(
            lang=lang, id=i, text=text, stable=len(text), final=True, start=i * seconds, end=(i + 1) * seconds
        )
        for i, text in enumerate(texts)
    ]


def written(name, *texts):
    return "".join(WRITERS[name](lines(*texts), "en", "my talk"))


@given(
    st.lists(st.text("abcdefgh ,.学", max_size=300), max_size=5),
    st.sampled_from(["en", "zh"]),
    st.floats(0, 20),
)
def test_cues_are_short_ordered_and_complete(texts, lang, seconds):
    found = list(cues(lines(*texts, lang=lang, seconds=seconds)))
    assert all(
        1 <= len(cue.rows) <= 2 and max(map(len, cue.rows)) <= 42 and cue.start < cue.end for cue in found
    )
    assert all(a.end <= b.start for a, b in pairwise(found))
    assert "".join("".join(cue.rows) for cue in found).replace(" ", "") == "".join(texts).replace(" ", "")


def test_rows_break_after_punctuation():
    [cue] = cues(lines("If the steps are small, the journey takes a very long time."))
    assert cue.rows == ("If the steps are small,", "the journey takes a very long time.")


def test_subtitles_read_back():
    for name in ("srt", "vtt"):
        events = pysubs2.SSAFile.from_string(written(name, "Größe zählt.", "", "Second."), format_=name)
        assert [(e.start, e.text) for e in events] == [(0, "Größe zählt."), (8000, "Second.")]
    assert written("ctm", "Go on.").splitlines() == [
        "my_talk 1 0.00 1.33 Go 1.00",
        "my_talk 1 1.33 2.67 on 1.00",
    ]


def test_markup_in_captions_stays_text():
    text = "a <b> & c --> d"
    assert [p.text for p in ElementTree.fromstring(written("ttml", text)).iterfind(".//{*}p")] == [text]
    assert "a &lt;b&gt; &amp; c --&gt; d" in written("vtt", text)
    [event] = pysubs2.SSAFile.from_string(written("srt", text), format_="srt")
    assert event.text.replace("\u2060", "") == text


@given(
    st.integers(0, 44),
    st.sampled_from(["3.5公里", "1,200 米", "百分之二十五", "2024年", "-40°C", "5米每秒"]),
    st.booleans(),
)
def test_no_row_ends_inside_a_number_or_before_its_unit(before, quantity, timed):
    [line] = lines(f"{'学' * before}{quantity}{'学' * (44 - before)}", lang="zh", seconds=9)
    if timed:
        line = replace(
            line, words=tuple(Word(each, at / 6, (at + 1) / 6, 1) for at, each in enumerate(line.text))
        )
    assert any(quantity in row for cue in cues([line]) for row in cue.rows)


def test_a_right_to_left_line_stays_so_when_it_begins_with_a_latin_term():
    said = [*lines("Python هي لغة برمجة.", lang="ar"), *lines("", "Plain.")]
    srt, vtt, txt, ttml = (
        "".join(WRITERS[name](said, "ar", "talk")) for name in ("srt", "vtt", "txt", "ttml")
    )
    assert "\n\u200f\u202bPython هي لغة برمجة.\u202c\n" in srt and "\nPlain." in srt
    assert "\n\u200fPython" in vtt and txt == "\u200fPython هي لغة برمجة.\nPlain.\n"
    paragraphs = ElementTree.fromstring(ttml).findall(".//{*}p")
    assert [each.get("{http://www.w3.org/ns/ttml#styling}direction") for each in paragraphs] == ["rtl", None]
