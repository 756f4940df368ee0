"""The models that Audimax knows, read from catalogue.toml and scores.csv."""

import csv
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import msgspec
from msgspec.structs import replace


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    family: str
    licence: str = "unknown"
    size_mb: int = 0
    revision: str | None = None
    rank: int | None = None
    large: bool = False
    """It takes several times as long as a plain OPUS-MT model."""
    weak: bool = False
    """Readers are told that it often gets the meaning wrong."""
    least_card_gb: float = 0
    """It is a default only on a GPU with so much memory."""
    pairs: str = ""
    """Such as `en-de en-fr`. Empty if it has every pair of the catalogue's languages."""
    tags: dict[str, str] = {}
    """The token that asks for a target language, where the model has several."""
    scores: dict[str, float] = {}
    """Published chrF, by pair."""

    def translates(self, source: str, target: str) -> bool:
        if self.pairs:
            return f"{source}-{target}" in self.pairs.split()
        return source in LANGUAGES and target in LANGUAGES


class ChatForm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    names: str
    user: str
    system: str = ""
    examples: bool = False
    lacks: dict[str, str] = {}


class _Catalogue(msgspec.Struct):
    languages: str
    m2m100_languages: str
    speech: list[Model]
    translation: list[Model]
    chat: list[ChatForm]


def _with_scores(entry: Model) -> Iterator[Model]:
    names = sorted({row["model"] for row in _SCORES if fnmatch(row["model"], entry.name)})
    for name in names or [entry.name]:
        rows = [row for row in _SCORES if row["model"] == name]
        scores = {row["pair"]: float(row["chrf"]) for row in rows}
        tags = {row["pair"][-2:]: row["tag"] for row in rows if row["tag"]}
        pairs = entry.pairs if name == entry.name else " ".join(scores)
        yield replace(entry, name=name, pairs=pairs, tags=tags, scores=scores)


_CATALOGUE = msgspec.toml.decode(Path(__file__).with_name("catalogue.toml").read_bytes(), type=_Catalogue)
_SCORES = list(csv.DictReader(Path(__file__).with_name("scores.csv").read_text("utf-8").splitlines()))
LANGUAGES = _CATALOGUE.languages.split()
M2M100_LANGUAGES = _CATALOGUE.m2m100_languages.split()
SPEECH_MODELS = _CATALOGUE.speech
TRANSLATION_MODELS = [model for entry in _CATALOGUE.translation for model in _with_scores(entry)]
_BY_NAME = {model.name: model for model in SPEECH_MODELS + TRANSLATION_MODELS}


def find(name: str) -> Model | None:
    return _BY_NAME.get(name)


def chat_form(model_name: str) -> ChatForm:
    return next(form for form in _CATALOGUE.chat if re.search(form.names, model_name, re.IGNORECASE))


def chat_languages(model_name: str) -> list[str]:
    """All of the catalogue's, unless the model is known to lack some."""
    lacks = chat_form(model_name).lacks.items()
    lacking = " ".join(codes for names, codes in lacks if re.search(names, model_name, re.IGNORECASE))
    return [lang for lang in LANGUAGES if lang not in lacking.split()]
