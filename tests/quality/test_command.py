import json
import subprocess
import sys
import time

import pytest

from app.commands import evaluate as command
from engine.formats import WRITERS
from engine.scoring.reading import read
from tests.quality.lectures import LINES, archived
from tests.speech.driving import pcm, spoken
from tests.support.harness import line

REFERENCE = "The gradient points uphill, so we walk the other way & count to 3.\n42\nThat's gradient descent."
HEARD = [
    "The gradient points up hill, so we walk the <other way> & count to 3.",
    "42",
    "That's gradient dissent.",
]


@pytest.fixture
def evaluate(audimax, tmp_path):
    def run(hypothesis, *more, name="hypothesis", reference=REFERENCE, lang="en"):
        for file, content in (("reference", reference), (name, hypothesis)):
            (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        files = ["--reference", tmp_path / "reference", "--hypothesis", tmp_path / name]
        status, out, err = audimax("evaluate", "--lang", lang, *files, *more, "--json")
        return err if status else json.loads(out)

    return run


def written(kind, texts=HEARD):
    return "".join(WRITERS[kind]([line(number, text) for number, text in enumerate(texts)], "en", "talk"))


def log(*updates):
    return '{"ready": true}\n' + "".join(json.dumps({"lang": "en", **update}) + "\n" for update in updates)


def test_the_fixed_names(evaluate):
    found = evaluate(REFERENCE)
    assert [found[name] for name in ("wer", "caption_accuracy", "bleu", "chrf", "ter")] == [
        0,
        100,
        100,
        100,
        0,
    ]


@pytest.mark.parametrize("kind", ["srt", "vtt", "ttml", "ctm"])
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_every_format_gives_the_same_score(evaluate, kind, saved):
    plain, found = evaluate(written("txt")), evaluate(saved(written(kind)))
    assert plain["wer"] == 17.65
    assert found["wer"] == plain["wer"] if kind == "ctm" else found == plain
    assert evaluate("\n".join(HEARD), reference=saved(written(kind)))["wer"] == 0


@pytest.mark.parametrize(
    "text",
    [
        "My talk\n\n2\n0:00:03.0 --> 0:00:04.0\n{\\an8}three\n\n4\n\n"
        "1\n00:00:01,000-->00:00:02,000 X1:0\n<I>one</I>\ntwo",
        "WEBVTT - talk\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 line:0\n"
        "<v Ada>one&nbsp;two</v>"
        "\n\nNOTE not said\n\nend\n00:02.000 --> 00:03.000\n<c.loud>three</c> 4",
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \none<00:01.500><c> two</c>\n\n"
        "00:02.000 --> 00:02.010\none two\n \n\n"
        "00:02.010 --> 00:03.000\none two\nthree<00:02.500><c> 4</c>\n",
        '<tt:tt xmlns:tt="http://www.w3.org/ns/ttml"><tt:head><tt:metadata>Title</tt:metadata></tt:head><tt:body>'
        "<tt:p><tt:span>o</tt:span>ne<tt:br/>two</tt:p><tt:p>three 4</tt:p></tt:body></tt:tt>",
        ";; a comment\ntalk A 1.50 0.2 TWO\ntalk\tA\t1.00\t0.2\tONE\t0.9\n\n"
        "talk A 2 1 <sil>\ntalk A 3,0 1 three\ntalk A 4 1 4",
        '{"id": 1, "text": "three 4", "lang": "en-GB"}\r\n\r\n{"id": 0, "text": "one two"}',
    ],
    ids=["srt", "vtt", "rolling vtt", "ttml", "ctm", "jsonl"],
)
def test_files_from_other_programs(evaluate, text):
    assert evaluate(text, reference="one two three 4")["wer"] == 0


def test_a_sentence_with_numbers_is_not_taken_for_ctm(evaluate):
    assert evaluate("the values 1.5 2.5 differ", reference="The values 1.5, 2.5 differ.")["wer"] == 0


def test_the_archives_download(evaluate, campus, ada, course):
    lecture = archived(campus.db, course, ada.user.id)
    download = ada.get(f"/c/{course.id}/lectures/{lecture}/download?format=json&lang=de").data
    assert evaluate(download, reference="\n".join(text for _, text in LINES), lang="de")["chrf"] == 100


def test_a_live_log_gives_delay_and_flicker(evaluate):
    times = {"id": 0, "start": 0, "end": 3}
    updates = log(
        times | {"text": "rain of", "final": False, "seen": 2.0},
        times | {"text": "Regen", "lang": "de", "seen": 2.5},
        times | {"text": "Rain on", "final": False, "seen": 3.0},
        times
        | {
            "text": "Rain on Monday.",
            "seen": 5.0,
            "words": [["Rain", 0, 1, 1], [" on", 1, 2, 1], [" Monday.", 2, 3, 1]],
        },
    )
    found = evaluate(updates, reference="Rain on Monday.")
    # The words settle after 1, 1 and 2 s, and one was replaced. YAAL counts from where a word starts.
    assert [found[name] for name in ("delay_mean_s", "delay_p95_s", "flicker", "yaal_s")] == [
        1.33,
        1.9,
        0.33,
        2.33,
    ]
    true_times = "t 1 0.0 0.5 Rain\nt 1 1.0 0.5 on\nt 1 2.0 0.5 Monday"
    assert evaluate(updates, reference=true_times)["delay_mean_s"] == 1.83


def test_a_translations_delay_shares_out_its_lines_time(evaluate):
    updates = log({"id": 0, "text": "Some rain", "source": "de", "start": 0, "end": 9, "seen": 10})
    assert evaluate(updates, reference="Showers")["delay_mean_s"] == 3.5


def test_a_log_that_ran_ahead_of_speech_has_no_delay(evaluate):
    found = evaluate(log({"id": 0, "text": "The gradient", "start": 50, "end": 60, "seen": 1.0}))
    assert "flicker" in found and "delay_mean_s" not in found


def test_term_recall(evaluate, tmp_path):
    (tmp_path / "terms.txt").write_text("gradient\ngradient descent\nHessian\n")
    found = evaluate(written("txt"), "--terms", tmp_path / "terms.txt")
    assert (found["term_recall"], found["terms"], found["missed_terms"]) == (
        66.67,
        3,
        {"gradient descent": 1},
    )


def test_two_systems_on_seven_speakers(audimax, tmp_path):
    options = []
    for speaker in range(7):
        texts = {"reference": "a b c d e f g h", "hypothesis": "a b c d e f g h"}
        for role, text in (texts | {"baseline": "a b c d e f g h"[: 2 * speaker]}).items():
            (path := tmp_path / f"{role}{speaker}").write_text(text)
            options += [f"--{role}", path]
    found = json.loads(audimax("evaluate", "--lang", "en", *options, "--json")[1])
    assert (found["wer"], found["baseline"]["wer"], round(found["p_values"]["wer_sign"], 3)) == (
        0,
        62.5,
        0.016,
    )
    table = " ".join(audimax("evaluate", "--lang", "en", *options)[1].split())
    assert "WER 0.00 62.50" in table and "Wilcoxon on speakers p = 0.0156 significant" in table


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", "no times here", "no subtitles"),
        ("a", "1\n00:00:01,000 --> 00:00:02,000\nhi\n\n2\n00:00:xx --> 00:00:04,000\nho", "Line 6"),
        ("a.ctm", "t 1 0.0 0.5 Rain\nt 1 soon 0.5 on", "Line 2"),
        ("a", log({"id": 0, "text": "x"}) + '{"id": 1, "te', "Line 3"),
        ("a", log({"id": 0, "text": "x", "lang": "de"}), "no text in en, only in de"),
        ("a", '{\n"segments": []}', "neither a caption log"),
        ("a.txt", "<!DOCTYPE html><html><p>Sign in</p></html>", "not TTML"),
        ("a", b"OggS\0\0\2\xff\x80" * 99, "not a kind of file"),
        ("a", "word " * 51, "more than 50 words"),
    ],
)
def test_bad_input_names_its_cause(evaluate, monkeypatch, name, content, cause):
    monkeypatch.setattr(command, "MOST_WORDS", 50)
    error = evaluate(content, name=name)
    assert cause in error and error.count("\n") == 1


def test_only_the_hypothesis_may_be_empty(evaluate):
    assert evaluate("")["wer"] == 100
    assert "reference has no words" in evaluate("hello", reference=" …\n")


def test_the_captions_command_times_paced_audio_from_its_start():
    audio = pcm(spoken("en"))[: 4 * 32_000]
    command = [sys.executable, "-m", "app", "captions", "-", "--lang", "en"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.readline()
        started = time.monotonic()
        process.stdin.write(audio[:64_000])  # as if two seconds had waited in the pipe
        time.sleep(2)
        output = process.communicate(audio[64_000:])[0].decode()
    *_, last = read(output, "en").updates
    assert 3 < last.seen < 2 + time.monotonic() - started
    rushed = subprocess.run(command, input=audio * 2, capture_output=True).stdout
    assert b'"text"' in rushed and b'"seen"' not in rushed


@pytest.mark.parametrize("kind", ["txt", "srt", "vtt"])
def test_direction_marks_are_no_errors(evaluate, kind):
    said = "Python هي لغة برمجة."
    found = evaluate(
        "".join(WRITERS[kind]([line(0, said, lang="ar")], "ar", "talk")), reference=said, lang="ar"
    )
    assert (found["wer"], found["chrf"]) == (0, 100)
