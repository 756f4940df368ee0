from itertools import pairwise
from xml.etree import ElementTree

import pysubs2
from hypothesis import given
from hypothesis import strategies as st

from engine.caption import Caption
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
