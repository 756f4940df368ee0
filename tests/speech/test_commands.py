"""`audimax captions` and `audimax doctor`, as their users run them."""

import json
import subprocess
import sys
import wave

import numpy as np
import pysubs2
import pytest

from app.operations import rehearsal
from tests.recordings.samples import media
from tests.speech.driving import AUDIO, RATE, pcm, script, spoken, wer


def audimax(*arguments, audio=b""):
    done = subprocess.run(
        [sys.executable, "-m", "app", *map(str, arguments)], input=audio, capture_output=True
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_live_audio_is_transcribed_and_translated():
    status, output, _ = audimax(
        "captions", "-", "--lang", "EN", "--to", "de_AT", audio=pcm(spoken("en")) + b"\0"
    )
    ready, *captions = map(json.loads, output.splitlines())
    assert (status, ready) == (0, {"ready": True})
    assert [caption["seq"] for caption in captions] == list(range(1, len(captions) + 1))
    assert all({"lang", "id", "text", "stable", "final", "start", "end"} <= set(c) for c in captions)
    english, german = (
        {c["id"]: c["text"] for c in captions if c["final"] and c["lang"] == lang} for lang in ("en", "de")
    )
    assert english.keys() == german.keys()
    assert wer(script("en"), " ".join(english.values())) < 0.1 and "Wasser" in " ".join(german.values())


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_a_stereo_file_with_one_live_channel_becomes_subtitles(tmp_path, rate):
    speech = spoken("en")
    right = np.interp(np.arange(0, len(speech), RATE / rate), np.arange(len(speech)), speech)
    with wave.open(str(path := tmp_path / "Vorlesung 1: Größen.wav"), "wb") as file:
        file.setparams((2, 2, rate, 0, "NONE", ""))
        file.writeframes(pcm(np.column_stack([0 * right, right])))
    status, output, _ = audimax("captions", path, "--lang", "en", "--format", "srt")
    heard = " ".join(event.plaintext for event in pysubs2.SSAFile.from_string(output))
    assert status == 0 and wer(script("en"), heard) < 0.1


def test_a_text_format_holds_the_translation_alone():
    status, output, _ = audimax(
        "captions", AUDIO / "en.opus", "--lang", "en", "--to", "de", "--format", "txt"
    )
    assert status == 0 and "Wasser" in output and "water" not in output


@pytest.mark.parametrize("more", [[], ["--to", "de"]])
def test_a_file_without_speech_says_so(tmp_path, more):
    with wave.open(str(path := tmp_path / "empty hall.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(pcm(np.random.default_rng(0).normal(0, 100, 5 * RATE)))
    status, output, errors = audimax("captions", path, "--lang", "en", "--format", "vtt", *more)
    assert (status, output) == (0, "WEBVTT\n\n")
    assert errors.splitlines()[-1] == f"No speech was found in {path}."


def test_an_unfinished_recording_is_called_that(tmp_path):
    (path := tmp_path / "camera.mp4").write_bytes(media("mp4", "aac", video=True)[:20_000])
    status, output, errors = audimax("captions", path, "--lang", "en")
    assert status and not output and "the recording is unfinished" in errors.splitlines()[-1]


def test_no_audio_is_no_error():
    assert audimax("captions", "-", "--lang", "en")[:2] == (0, '{"ready": true}\n')


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([AUDIO / "en.txt", "--lang", "en"], "en.txt"),
        ([AUDIO / "missing.wav", "--lang", "en"], "No such file"),
        (["-", "--lang", "klingonese"], "Unknown language 'klingonese'"),
        (["-", "--lang", "zu"], "does not recognise Zulu"),
        (["-", "--lang", "en", "--speech-model", AUDIO], "unavailable"),
        (["-", "--lang", "en", "--to", "de,fr", "--format", "srt"], "one language"),
    ],
)
def test_bad_input_ends_with_one_line_that_names_the_cause(arguments, cause):
    status, output, errors = audimax("captions", *arguments)
    assert status and not output and "Traceback" not in errors
    assert cause in errors.splitlines()[-1]


def test_a_playlist_opens_no_other_file(tmp_path):
    (tmp_path / "other.opus").write_bytes((AUDIO / "en.opus").read_bytes())
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.opus\n")
    status, output, errors = audimax("captions", tmp_path / "list.wav", "--lang", "en")
    assert status and not output and "not an audio" in errors


def test_doctor_times_the_model_and_names_what_fails(tmp_path):
    (tmp_path / "file").touch()
    status, output, errors = audimax("doctor", "--data", tmp_path / "file" / "data")
    assert "openai/whisper-tiny takes" in output and "Halls at once" in output
    assert status and "cannot be written to" in output and errors.endswith("checks failed: disk.\n")


def test_doctor_plays_a_lecture_in_several_halls(audimax, monkeypatch):
    monkeypatch.setattr("app.operations.rehearsal.RECORDING", AUDIO / "en.opus")
    status, output, _ = audimax("doctor", "--halls", 2, "--to", "de, EN", "--json")
    report = json.loads(output)
    assert (status, report["halls"], report["speech_model"]) == (0, 2, "openai/whisper-tiny")
    assert list(report["translation_lag"]) == ["de"] and report["memory_mb"] > 100
    assert 0 < report["delay"]["mean_s"] <= report["delay"]["slowest_hall_s"]
    assert report["translation_lag"]["de"]["mean_s"] > 0
    assert "German, by google-t5/t5-small: " in rehearsal._in_words(report)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--to", "de"], "add --halls"), (["--halls", 0], "1<=x<=500"), (["--halls", 1, "--to", "qq!"], "qq!")],
)
def test_doctor_names_what_is_wrong_with_a_trial(audimax, arguments, cause):
    status, output, errors = audimax("doctor", *arguments)
    assert status and not output and cause in errors
