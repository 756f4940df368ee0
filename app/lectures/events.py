"""What happens to lectures, for the live service and the features to listen to."""

from collections.abc import Sequence
from enum import Flag, auto
from typing import ClassVar, Literal

from msgspec import Struct

from app.core.events import Event
from app.lectures.records import Lecture
from engine.caption import Caption


class Part(Flag):
    """What can be erased of a lecture."""

    CAPTIONS = auto()
    """Its live log. A running lecture ends."""
    TEXT = auto()
    AUDIO = auto()
    CONTENT = CAPTIONS | TEXT | AUDIO
    RECORD = auto()
    """Its row, and all that refers to it."""
    EVERYTHING = CONTENT | RECORD


class Cut(Struct, frozen=True):
    lecture_id: int
    first_line: int
    last_line: int
    start_s: float
    end_s: float
    cut_at: float


class LectureStarting(Event, frozen=True):
    """Just before its stream is opened."""

    lecture: Lecture


class AudioArrived(Event, frozen=True):
    """Of a running lecture. It may overlap earlier audio, or follow a gap."""

    lecture: Lecture
    offset: int
    pcm: bytes


class LineFinal(Event, frozen=True):
    """Once for each spoken line. It may be empty or a mark."""

    lecture: Lecture
    line: Caption


class LectureEnded(Event, frozen=True):
    """Its last line is final and, where the text is kept, in the archive."""

    must_arrive: ClassVar[bool] = True
    lecture: Lecture


class LinesReplaced(Event, frozen=True):
    """A person has corrected or cut final lines."""

    must_arrive: ClassVar[bool] = True
    lecture: Lecture
    lines: Sequence[Caption]


class PassageCut(Event, frozen=True):
    """Whatever quotes these lines must go. The lines themselves follow as `LinesReplaced`."""

    must_arrive: ClassVar[bool] = True
    lecture: Lecture
    cut: Cut


class Erased(Event, frozen=True):
    """Whatever was derived from these parts must go too. It may come more than once."""

    must_arrive: ClassVar[bool] = True
    lecture: Lecture
    """With what is still kept of it."""
    parts: Part
    withdrawn: bool = False
    """A speaker has taken their consent back."""


class ArchiveUsed(Event, frozen=True):
    """In a reader's request. Never with the words of a search."""

    course_id: int | None
    use: Literal["read", "search", "download"]
    format: str | None = None
