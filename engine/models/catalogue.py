"""The models that Audimax knows, read from catalogue.toml."""

from collections.abc import Iterator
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
    least_card_gb: float = 0
    """It is a default only on a GPU with so much memory."""
    pairs: str = ""
    """Such as `en-de en-fr`. Empty if it has every pair of the catalogue's languages."""
    tags: dict[str, str] = {}
    """The token that asks for a target language, where the model has several."""

    def translates(self, source: str, target: str) -> bool:
        if self.pairs:
            return f"{source}-{target}" in self.pairs.split()
        return source in LANGUAGES and target in LANGUAGES


class _Catalogue(msgspec.Struct):
    languages: str
    m2m100_languages: str
    speech: list[Model]
    translation: list[Model]


def _one_by_one(entry: Model) -> Iterator[Model]:
    if "{" not in entry.name:
        yield entry
        return
    for pair in entry.pairs.split():
        source, target = pair.split("-")
        yield replace(entry, name=entry.name.format(source=source, target=target), pairs=pair)


_CATALOGUE = msgspec.toml.decode(Path(__file__).with_name("catalogue.toml").read_bytes(), type=_Catalogue)
LANGUAGES = _CATALOGUE.languages.split()
M2M100_LANGUAGES = _CATALOGUE.m2m100_languages.split()
SPEECH_MODELS = _CATALOGUE.speech
TRANSLATION_MODELS = [model for entry in _CATALOGUE.translation for model in _one_by_one(entry)]
_BY_NAME = {model.name: model for model in SPEECH_MODELS + TRANSLATION_MODELS}


def find(name: str) -> Model | None:
    return _BY_NAME.get(name)
