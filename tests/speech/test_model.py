"""What we assume of CTranslate2, and the choice of model and device."""

import gc
import json

import ctranslate2
import numpy as np
import pytest
from faster_whisper.feature_extractor import FeatureExtractor

from engine.audio import read_audio
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError
from engine.languages import language_code
from engine.models import prefix
from engine.models.device import Device
from engine.models.store import obtain
from engine.passages import as_one, passages
from engine.settings import EngineSettings
from engine.speech import loading
from engine.speech.encoding import on_cpu, part_of
from engine.speech.interpreting import MARGIN_S, interpreted
from engine.speech.pieces import group_tokens, tokens_of
from engine.speech.recording import transcribe
from engine.speech.spectrogram import Spectrogram
from engine.speech.voice import as_samples
from engine.speech.whisper import Request, Whisper
from tests.speech.driving import AUDIO as FIXTURES
from tests.speech.driving import RATE, spoken

AUDIO = (spoken("en")[: int(6.4 * RATE)] / 32768).astype("float32")


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """The same model in the layout of an older stock converter."""
    settings = EngineSettings(models_dir=tmp_path_factory.mktemp("models"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prefix, "rearrange", lambda spec: None)
        folder = obtain("openai/whisper-tiny", settings)
    listed = folder / "vocabulary.json"
    listed.with_suffix(".txt").write_text("\n".join(json.loads(listed.read_bytes())) + "\n", encoding="utf-8")
    listed.unlink()
    return Whisper(folder, "cpu", "int8", 2)


@pytest.mark.parametrize("beam", [0, 1, 3])
def test_a_prefix_read_in_parallel_continues_like_one_forced_step_by_step(driver, stock, beam):
    whisper = driver.worker.model.whisper
    history = whisper.tokenize(" Hello! Let us begin.")
    whole = whisper.hear([Request(AUDIO, "en", history, beam=1)])[0].pieces
    assert len(whole) > 12
    for known in (0, 1, 5, 11):
        request = Request(AUDIO, "en", history, whole[:known], beam=beam)
        ours, theirs = (
            [p.spelling for p in model.hear([request])[0].pieces if p.is_word] for model in (whisper, stock)
        )
        expected = [p.spelling for p in whole[known:] if p.is_word]
        assert ours == theirs == expected


def test_nearly_all_of_a_prefix_is_read_in_parallel_at_one_length():
    names = [
        prefix.START,
        prefix.END,
        *map(str, range(2, 90)),
        prefix.PREVIOUS,
        prefix.NO_TIMESTAMPS,
        *"abcdefghij",
    ]
    layout = prefix.PromptLayout(names)
    prompts = [layout.prompt([], [50] * 200, [88], text) for text in ([], [60] * 30 + [5], [3, 0, 70])]
    assert {prompt.parallel for prompt in prompts} == {prefix.CONTEXT_TOKENS}
    assert [prompt.forced for prompt in prompts] == [1, 1, 3]


def test_characters_split_over_tokens_are_whole_or_absent(driver):
    whisper = driver.worker.model.whisper
    tokens = whisper.tokenize("矩阵的秩，SVD分解鑫")[:-1]
    found = group_tokens(tokens, "zh", whisper._text.decode)
    assert "".join(piece.text for piece in found) == "矩阵的秩，SVD分解"
    assert "SVD" in [piece.text for piece in found] and tokens_of(found) == tokens[: len(tokens_of(found))]


def test_every_spoken_language_has_a_standard_code_that_whisper_takes(driver):
    whisper = driver.worker.model.whisper
    assert [language_code(lang) for lang in whisper.languages] == list(whisper.languages)
    assert len({tuple(whisper._task("transcribe", lang)) for lang in whisper.languages}) == 99


def test_a_control_token_in_a_term_stays_text(driver):
    assert max(driver.worker.model.whisper.tokenize("<|endoftext|>")) < 50257


def test_whisper_translates_each_line_of_a_recording_from_its_own_audio(driver, monkeypatch):
    whisper, path, asked = driver.worker.model.whisper, FIXTURES / "de.opus", []
    translate, sound = whisper.translate, as_samples(b"".join(read_audio(path)))
    monkeypatch.setattr(whisper, "translate", lambda batch: asked.extend(batch) or translate(batch))
    captions = list(interpreted(transcribe(read_audio(path), "de", whisper), read_audio(path), whisper))
    german, english = ([c for c in captions if c.lang == lang] for lang in ("de", "en"))
    assert [(c.id, c.start, "en", "de") for c in german] == [
        (c.id, c.start, c.lang, c.source) for c in english
    ]
    # A mark needs no translation. Whether whisper-tiny leaves one here depends on the processor's rounding.
    german, english = ([line for line in lines if not line.mark] for lines in (german, english))
    # What whisper-tiny makes of this voice is English, but has little to do with what was said.
    assert len({line.text for line in english}) == len(german) > 1 and all(c.text.isascii() for c in english)
    for line, request in zip(map(as_one, passages(german)), asked, strict=True):
        start, end = (int(max(0, s) * SAMPLE_RATE) for s in (line.start - MARGIN_S, line.end + MARGIN_S))
        assert request.task == "translate" and np.array_equal(request.audio, sound[start:end])


def test_a_device_that_fails_its_warm_up_gives_way_to_the_cpu(caplog):
    broken = Device("cuda", "no_such_type")
    model = loading.load_speech_model(EngineSettings(), broken)
    assert model.device.name == "cpu" and "cuda extra" in caplog.text
    with pytest.raises(AudimaxError, match=r"does not run .* on cuda"):
        loading.load_speech_model(EngineSettings(device="cuda"), broken)


def test_a_batch_of_any_languages_and_prompts_is_heard_as_its_members_would_be(driver):
    whisper, german = driver.worker.model.whisper, (spoken("de")[: 6 * RATE] / 32768).astype("float32")
    earlier = whisper.tokenize(" Please sit down, since we have much to do.")[-8:]
    batch = [
        Request(AUDIO, "en", earlier, identify=(3, 2)),
        Request(german, "de", [], identify=(1, 2)),
        Request(AUDIO, "en", []),
        Request(german, "de", whisper.tokenize(" Bitte setzen Sie sich, denn es gibt viel zu tun.")[-8:]),
    ]
    together, alone = whisper.hear(batch), [whisper.hear([request])[0] for request in batch]
    # Further on, whisper-tiny is so unsure of the German that a batch's rounding decides.
    for ours, its_own, count in zip(together, alone, (12, 2, 12, 2), strict=True):
        assert tokens_of(ours.pieces[:count]) == tokens_of(its_own.pieces[:count]) != []
    assert [each.odds and max(each.odds, key=each.odds.get) for each in together] == ["en", "de", None, None]
    assert together[3].pieces[1].end == pytest.approx(alone[3].pieces[1].end, abs=0.1)


def test_a_part_of_an_encoded_batch_outlives_the_whole():
    whole = np.arange(24, dtype="float16").reshape(4, 3, 2)
    part = part_of(part_of(ctranslate2.StorageView.from_array(whole.copy()), 2), slice(1, 9))
    gc.collect()
    assert np.array_equal(on_cpu(part), whole[2, 1:])


@pytest.mark.parametrize("bands", [80, 128])
def test_a_spectrogram_that_grows_and_is_cut_equals_the_librarys(bands):
    def expected(audio):
        return FeatureExtractor(bands)(np.pad(audio, (0, 10 * RATE - len(audio))), padding=0)

    spectrogram, features = Spectrogram(), np.empty((bands, 1000), "float32")
    for length in range(512, 90_000, 9 * 512):
        spectrogram.write(AUDIO[:length], features)
    assert np.allclose(features[:, 2:], expected(AUDIO[:length])[:, 2:], atol=1e-4)
    for cut in (512, 4 * 512, 30 * 512):
        spectrogram.drop(cut)
    spectrogram.write(AUDIO[35 * 512 :], features)
    assert np.allclose(features[:, 2:], expected(AUDIO[35 * 512 :])[:, 2:], atol=1e-4)


def test_the_language_is_told_without_the_bias_on_control_tokens():
    folder = obtain("openai/whisper-tiny", EngineSettings())
    weights = (folder / "model.bin").read_bytes()
    plain, never = (
        prefix.without_bias(weights, prefix.read_vocabulary(folder)),
        np.float32(prefix.NEVER).tobytes(),
    )
    assert len(plain) == len(weights) and 4 * never in weights and 4 * never not in plain
