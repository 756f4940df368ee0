"""The caption: one shape on the bus, on the socket and in `--format jsonl`."""

from typing import Literal

from msgspec import Struct

SAMPLE_RATE = 16_000

Mark = Literal["unclear", "lost", "language"]


class Word(Struct, frozen=True, array_like=True):
    """A recognised word. Its text carries its leading space, so words join to the line's text."""

    text: str
    start: float
    end: float
    probability: float


class Caption(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The newest text of one line. Whoever shows or stores captions adds `seq`."""

    lang: str
    id: int
    text: str
    stable: int
    """How many characters (code points) at the start of `text` will never change."""
    final: bool
    start: float
    end: float
    stable_end: float | None = None
    """On an open source line, where its last stable word ends: a restart resumes there."""
    source: str | None = None
    """On a translation, the language that was spoken."""
    words: tuple[Word, ...] = ()
    """On a final source line, its words with their times."""
    mark: Mark | None = None
    """On a final line with no text: speech that could not be made out, audio that never came, or
    speech in `lang`, which was not expected."""
    revision: int = 0
    """Counts how often a final line was replaced: by a correction, a cut or the pass after the lecture."""
    machine: str | None = None
    """On a line that a person corrected, what the machine wrote."""
