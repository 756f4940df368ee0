"""Each family's tokens, tags and conversion, against what transformers answered for the same weights."""

import json
from pathlib import Path

import ctranslate2
import pytest

from engine.models.device import Device
from engine.models.store import obtain
from engine.settings import EngineSettings
from engine.translation.continuation import Continuation
from engine.translation.dialects import dialect_of
from engine.translation.generator import Generator
from engine.translation.seq2seq import Seq2Seq
from engine.translation.translator import Request
from tests.models import tiny

REFERENCE = json.loads((Path(__file__).parent / "data" / "reference.json").read_text())
TOLERANCE = 0.001


def converted(family, tmp_path):
    return obtain(str(tiny.write(family, tmp_path / family)), EngineSettings(models_dir=tmp_path / "models"))


@pytest.mark.parametrize("family", ["marian", "m2m_100", "t5", "madlad"])
def test_tokens_and_probabilities_match_the_reference(family, tmp_path):
    folder, expected = converted(family, tmp_path), REFERENCE[family]
    dialect = dialect_of(folder, {"de": ">>deu<<"})
    source = dialect.source_tokens(tiny.SOURCE, "en", "de")
    target = dialect.opening("de") + dialect.target_pieces.encode(tiny.TARGET, out_type=str)
    assert (source, [*target, "</s>"]) == (expected["source"], expected["target"])

    [scored] = ctranslate2.Translator(str(folder), compute_type="float32").score_batch([source], [target])
    assert scored.log_probs == pytest.approx(expected["log_probs"], abs=TOLERANCE)

    [hypotheses] = Seq2Seq(folder, dialect, Device()).translate(
        [Request("en", "de", tiny.SOURCE, "der körper")]
    )
    assert all(hypothesis.text.startswith("der körper") for hypothesis in hypotheses)


def test_chat_prompt_and_probabilities_match_the_reference(tmp_path):
    folder, expected = converted("qwen2", tmp_path), REFERENCE["qwen2"]
    generator = Generator(folder, Device())
    assert generator.prompt(Request("en", "de", tiny.SOURCE)) == expected["source"]

    model = ctranslate2.Generator(str(folder), compute_type="float32")
    [scored] = model.score_batch([expected["source"] + expected["target"]])
    assert scored.log_probs[-len(expected["target"]) :] == pytest.approx(expected["log_probs"], abs=TOLERANCE)

    [[hypothesis]] = generator.translate([Request("en", "de", "ok", prefix="der körper")])
    assert hypothesis.text.startswith("der körper")


@pytest.mark.parametrize("family", ["marian", "t5", "madlad"])
@pytest.mark.parametrize("repeats", [1, 8])
def test_a_prefix_read_in_parallel_continues_as_one_read_step_by_step(family, repeats, tmp_path):
    folder, expected = converted(family, tmp_path), REFERENCE[family]
    source, prefix = expected["source"], expected["target"][:-3] * repeats
    translator = ctranslate2.Translator(str(folder), compute_type="float32")
    [(ending, mean)] = Continuation(folder, Device(text_compute_type="float32")).finish(source, prefix, 1, 6)
    options = {"beam_size": 1, "disable_unk": True, "return_scores": True}
    [stepwise] = translator.translate_batch(
        [source], [prefix], max_decoding_length=len(prefix + ending), **options
    )
    assert prefix + ending == stepwise.hypotheses[0]
    assert mean * (len(ending) + 1) == pytest.approx(stepwise.scores[0] * len(prefix + ending), abs=0.01)


def test_a_tag_that_the_model_lacks_is_left_out(tmp_path):
    dialect = dialect_of(converted("marian", tmp_path), {"de": ">>ger<<"})
    assert dialect.source_tokens(tiny.SOURCE, "en", "de") == REFERENCE["marian"]["source"][1:]
    assert dialect.pairs == "en-de"
