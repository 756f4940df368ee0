"""A sentence as somebody typed it."""

import unicodedata

from app.core.i18n import _
from app.core.typed import typed_line

LONGEST_LINE = 2000


def typed_wording(text: str) -> str:
    """Without control characters, which pasted text brings along and XML downloads cannot hold."""
    kept = (each for each in text if each.isspace() or unicodedata.category(each) != "Cc")
    return typed_line("".join(kept), _("The text"), LONGEST_LINE)
