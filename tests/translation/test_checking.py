"""`audimax models check`."""

import json
import os
import subprocess
import sys

import pytest

from engine.models import store
from engine.settings import EngineSettings
from engine.translation.checking import SENTENCES, faults_of, is_in_language
from engine.translation.translator import Request


def check(*options):
    command = [sys.executable, "-m", "app", "models", "check", "--lang", "en", *options]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "AUDIMAX_TRANSLATION_MODEL": "google-t5/t5-small"}
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def test_it_reports_the_pairs_that_can_be_had_and_names_the_others():
    store.obtain("google-t5/t5-small", EngineSettings())
    done = check("--to", "de,ta", "--json")
    [result] = json.loads(done.stdout)
    assert (result["target"], result["models"], result["faults"]) == ("de", ["google-t5/t5-small"], [])
    assert result["chrf"] > 60 and result["ms"] > 0
    assert done.returncode == 1 and "English to Tamil is not offered" in done.stderr
    assert "two different languages" in check("--to", "English").stderr


@pytest.mark.parametrize("source", SENTENCES[0])
def test_the_references_have_no_fault_and_are_in_no_other_language(source):
    for sentence in SENTENCES:
        for target in sentence.keys() - {source}:
            assert faults_of(Request(source, target, sentence[source]), sentence[target]) == []
    whole = " ".join(sentence[source] for sentence in SENTENCES)
    assert [lang for lang in (*SENTENCES[0], "it", "ru", "ar", "ta") if is_in_language(whole, lang)] == [
        source
    ]


@pytest.mark.parametrize(
    ("translation", "fault"),
    [
        ("The 12 samples are not clean.", ["wrong language", "lost negation"]),
        ("Die Proben sind nicht sauber. [12]", ["lost number"]),
        ("Die 12 Proben sind sauber.", ["lost negation"]),
        ("Die 12 Proben sind nicht sauber, sind nicht sauber, sind nicht sauber.", ["loop"]),
    ],
)
def test_each_kind_of_fault_is_found(translation, fault):
    assert faults_of(Request("en", "de", "The 12 samples are not clean."), translation) == fault
