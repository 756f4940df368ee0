"""Each format is read back by a parser that had no part in writing it."""

import io
import json
import re
import zipfile
from itertools import pairwise

import pysubs2
import pytest
import webvtt
from lxml import etree, html

from app.lectures.transcript import replace_lines
from engine.bus import messages as m
from engine.caption import Word
from tests.archive.lectures import keep, path, translate_all
from tests.live.test_keeping import hold_lecture
from tests.support.harness import line

SAID = [
    "If the steps are too small, the journey takes a very long time, and if they are too large we overshoot.",
    "So x < y & <b>z</b> --> 1.",
    "Eigenvalues are real.",
]
NOTES = json.dumps([{"id": 0, "highlight": True}, {"id": 2, "note": "Ask <Bo>\x0b\nin the exam"}])


@pytest.fixture
def lecture(campus, course):
    misheard = (Word("I can", 4, 5, 0.2), Word(" values are real.", 5, 6, 0.9))
    kept = keep(
        campus.db,
        course,
        *SAID[:2],
        line(2, "I can values are real.", words=misheard),
        "To be cut.",
        line(4, "", mark="lost"),
        title="Descent",
    )
    replace_lines(campus.db, kept.id, [line(2, SAID[2]), line(3, "")], "person")
    return kept


@pytest.fixture
def fetch(campus, student, lecture):
    def fetch(kind, **form):
        response = student.post(path(lecture, "/download"), format=kind, **form)
        if response.status_code == 503:
            translate_all(campus)
            return fetch(kind, **form)
        assert response.status_code == 200
        return response

    return fetch


def subtitle_cues(kind, text):
    """As (start, end, rows), in seconds."""
    if kind == "srt":
        events = pysubs2.SSAFile.from_string(text, format_="srt")
        return [(e.start / 1000, e.end / 1000, e.plaintext.replace("\u2060", "").split("\n")) for e in events]
    if kind == "vtt":
        cues = [
            (cue.start, cue.end, [html.fromstring(f"<p>{row}</p>").text for row in cue.lines])
            for cue in webvtt.from_string(text)
        ]
    else:
        paragraphs = etree.fromstring(text.encode()).iter("{http://www.w3.org/ns/ttml}p")
        cues = [(p.get("begin"), p.get("end"), list(p.itertext())) for p in paragraphs]
    return [(float(start.split(":")[2]), float(end.split(":")[2]), rows) for start, end, rows in cues]


def docx_paragraphs(response):
    body = etree.fromstring(zipfile.ZipFile(io.BytesIO(response.data)).read("word/document.xml"))
    return {"".join(p.itertext("{*}t")): p for p in body.iter("{*}p")}


@pytest.mark.parametrize("lang", ["", "de"])
@pytest.mark.parametrize("kind", ["srt", "vtt", "ttml"])
def test_subtitles_are_whole_and_fit_to_publish(fetch, kind, lang):
    cues = subtitle_cues(kind, fetch(kind, lang=lang).text)
    said = " ".join(f"de: {text}" if lang else text for text in SAID)
    assert " ".join(row for _start, _end, rows in cues for row in rows) == said
    assert all(start < end and len(rows) <= 2 and max(map(len, rows)) <= 42 for start, end, rows in cues)
    assert all(a[1] <= b[0] for a, b in pairwise(cues))
    assert (cues[0][0], cues[-1][0]) == (0, 4)


def test_ctm_has_the_corrected_words_in_order(fetch):
    rows = [row.split(" ") for row in fetch("ctm").text.splitlines()]
    assert all(len(row) == 6 and row[:2] == ["lecture-1", "1"] and 0 <= float(row[5]) <= 1 for row in rows)
    assert [row[4] for row in rows[-3:]] == ["Eigenvalues", "are", "real"] and float(rows[-3][2]) == 4
    assert all(float(a[2]) + float(a[3]) <= float(b[2]) + 0.011 for a, b in pairwise(rows))


def test_text(fetch):
    response = fetch("txt", lang="de", show="both", notes=NOTES)
    head, *paragraphs = [re.split(r"\n *", each) for each in response.text.strip().split("\n\n")]
    assert head == ["Linear Algebra", "Descent · Jan 4, 2027, 10:00 · machine translation into German"]
    assert paragraphs[0] == [f"* [0:00] {SAID[0]}", f"de: {SAID[0]}"]
    assert paragraphs[2:] == [
        [f"[0:04] {SAID[2]}", f"de: {SAID[2]}", "My note: Ask <Bo>", "", "in the exam"],
        ["[0:08] [audio lost]"],
    ]
    assert response.headers["Content-Disposition"].endswith("=Linear-Algebra_2027-01-04_1000.de.txt")


def test_docx(fetch):
    found = docx_paragraphs(fetch("docx", lang="ar", show="both", notes=NOTES))
    lines = [text for id, said in enumerate(SAID) for text in (f"0:0{2 * id}{said}", f"ar: {said}")]
    assert list(found)[2:-1] == [*lines, "My note: Ask <Bo> in the exam", "0:08[audio lost]"]
    assert [found[text].find(".//{*}highlight") is not None for text in lines[1:3]] == [True, False]
    assert [found[text].find(".//{*}bidi") is not None for text in lines[:2]] == [False, True]


def test_printable_page(fetch):
    rows = html.fromstring(fetch("html", lang="zh", show="both", notes=NOTES).text).xpath("//li")
    assert [row.xpath("p/text()") for row in rows] == [*([s, f"zh: {s}"] for s in SAID), ["[audio lost]"]]
    assert rows[0].get("class") == "highlighted" and "Ask <Bo>" in rows[2].find("aside").text_content()


def test_json(campus, course, student, fetch):
    whole = json.loads(fetch("json", lang="de", show="both", notes=NOTES).data)
    assert (whole["started_at"], whole["lang"]) == ("2027-01-04T10:00:00+01:00", "de")
    assert [each["id"] for each in whole["lines"]] == [0, 1, 2, 4] and whole["lines"][0]["highlight"]
    assert whole["lines"][1]["original"] == {"lang": "en", "text": SAID[1]}
    corrected = json.loads(fetch("json").data)["lines"][2]
    assert corrected["corrected"] and "words" not in corrected
    timed = keep(campus.db, course, line(0, "Go.", words=(Word("Go.", 0.5, 1, 0.9),)))
    assert student.get(path(timed, "/download?format=JSON")).json["lines"][0]["words"] == [
        ["Go.", 0.5, 1, 0.9]
    ]


def test_notes_are_not_stored(campus, fetch):
    assert "in the exam" in fetch("txt", notes=NOTES).text
    assert b"in the exam" not in campus.stored_bytes() and "exam" not in fetch("txt").text


def test_no_file_until_the_last_line_is_there(campus, ada, course, student, lecture):
    def asked(address):
        response = student.get(address, headers={"Accept": "application/json"})
        assert (response.status_code, response.headers["Retry-After"]) == (503, "2")
        return response.json["error"]

    assert asked(path(lecture, "/download?lang=de")) == "3 lines are left to translate."
    translate_all(campus)
    replace_lines(campus.db, lecture.id, [line(0, "Heard anew.")], "machine")
    campus.bus.emit(m.Unavailable("gone"))
    assert asked(path(lecture, "/download?lang=de")).endswith("Translation is not available at the moment.")
    upload = keep(campus.db, course, "The first half.", transcribed=0)
    assert "still being transcribed" in asked(path(upload, "/download"))


def test_no_file_while_the_engine_captions_the_last_audio(campus, ada, course, student):
    console = ada.console(course)
    console.ask("start", keep_text=True)
    console.ask("stop")
    assert student.get(f"/c/{course.id}/lectures/1/download").status_code == 503


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"format": "pdf"}, "must be one of txt, docx"),
        ({"lang": "klingonish"}, "Unknown language"),
        ({"format": "srt", "show": "both"}, "one language"),
        ({"notes": '[{"id": "x"}]'}, "notes could not be read"),
        ({"notes": '[{"x":' + "[" * 50_000}, "notes could not be read"),
    ],
)
def test_refusals_name_the_cause(student, lecture, form, cause):
    response = student.post(path(lecture, "/download"), **form)
    assert response.status_code == 400 and cause in response.text


def test_audio_comes_in_ranges(campus, ada, course, student):
    hold_lecture(campus, ada, course, keep_audio=True)
    address = student.get(f"/c/{course.id}/lectures/1/lines").json["audio"]
    part = student.get(address, headers={"Range": "bytes=100-199"}, buffered=True)
    assert (part.status_code, part.data) == (206, campus.audio.path(1).read_bytes()[100:200])
    assert part.cache_control.private and part.cache_control.no_cache


def test_the_code_leads_back_to_the_lecture_that_asked_for_it(campus, course, lecture):
    def after_joining(wanted):
        return campus.visitor().get("/join", query_string={"code": course.code, "next": wanted}).location

    assert after_joining(path(lecture, "?lang=de")) == path(lecture, "?lang=de")
    for elsewhere in (f"/c/{course.id}0/lectures", "//example.org", f"/c/{course.id}/\n"):
        assert after_joining(elsewhere) == f"/c/{course.id}"
