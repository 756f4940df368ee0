"""The models that Audimax knows, read from catalogue.toml."""

from functools import cache
from pathlib import Path

import msgspec


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    family: str
    licence: str
    size_mb: int
    """Of the download."""
    revision: str | None = None
    pairs: tuple[str, ...] = ()
    """As `source>target`."""


class _Catalogue(msgspec.Struct):
    m2m100_languages: str
    speech: list[Model]
    translation: list[Model]


_CATALOGUE = msgspec.toml.decode(Path(__file__).with_name("catalogue.toml").read_bytes(), type=_Catalogue)
SPEECH_MODELS = _CATALOGUE.speech
TRANSLATION_MODELS = _CATALOGUE.translation
M2M100_LANGUAGES = _CATALOGUE.m2m100_languages.split()


@cache
def find(name: str) -> Model | None:
    return next((model for model in SPEECH_MODELS + TRANSLATION_MODELS if model.name == name), None)
