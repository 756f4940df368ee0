"""A course's own terms, as they travel to the engine."""

from msgspec import Struct, field


class Term(Struct, frozen=True, omit_defaults=True):
    text: str
    lang: str | None = None
    """The language that `text` is in; None for names and abbreviations that are the same in all."""
    translations: dict[str, str] = field(default_factory=dict)
    """Fixed translations, by language."""
    keep: bool = False
    """Do not translate."""


Glossary = tuple[Term, ...]
