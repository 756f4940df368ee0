"""Which stream or job a message is about."""

from typing import TypeVar

from msgspec.structs import replace

from engine.bus import messages as m

M = TypeVar("M", bound=m.Message)

Beginning = m.Open | m.Translate | m.Transcribe
Ending = m.Closed | m.Translated | m.Transcribed | m.Failed | m.Interrupted | m.Cancel
"""After one of these, the worker has forgotten the name."""


def name_of(message: m.Message) -> str:
    """Empty for a message about the worker itself."""
    field = _field(message)
    return getattr(message, field) if field else ""


def renamed(message: M, name: str) -> M:
    return replace(message, **{_field(message): name})


def _field(message: m.Message) -> str:
    return next((field for field in ("stream", "job", "name") if field in message.__struct_fields__), "")
