"""What people type into forms."""

import contextlib
from datetime import datetime

from app.core.context import settings
from app.core.i18n import _
from engine.errors import AudimaxError

YEARS = range(1971, 3000)
"""Outside these, a time overflows when it is moved or shown."""


def typed_line(text: str, label: str, longest: int = 200) -> str:
    line = " ".join(text.split())
    if not line:
        raise AudimaxError(_("%(label)s must not be empty.", label=label))
    if len(line) > longest:
        raise AudimaxError(_("%(label)s may have %(count)s characters at most.", label=label, count=longest))
    return line


def typed_moment(text: str) -> int:
    """A `datetime-local` field's value, which is in the campus's time zone."""
    with contextlib.suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).year in YEARS:
            return int(moment.replace(tzinfo=settings().timezone).timestamp())
    raise AudimaxError(_("%(text)s is not a date and time.", text=repr(text[:40])))
