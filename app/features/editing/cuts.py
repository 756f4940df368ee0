"""Which lines and how much audio a cut takes."""

from collections.abc import Sequence

from app.core.context import now
from app.core.i18n import _
from app.lectures.audio import audio_store
from app.lectures.events import Cut
from app.lectures.lines import Lines
from app.live.sessions import sessions
from engine.caption import Caption
from engine.errors import AudimaxError

MARGIN_S = 1.0
"""A word's time is an estimate, so this much of the pause on either side is silenced too."""


def cut_of_lines(lines: Lines, first: int, last: int) -> Cut:
    spoken = lines.read(languages=())
    chosen = [line for line in spoken if first <= line.id <= last]
    if not chosen:
        raise AudimaxError(_("There are no finished lines in this passage."))
    return _around(lines, spoken, chosen, chosen[0].start, chosen[-1].end)


def cut_of_time(lines: Lines, start_s: float, end_s: float) -> Cut:
    """It takes each line that reaches into the span as a whole."""
    if end_s <= start_s:
        raise AudimaxError(_("The passage must end after it begins."))
    spoken = lines.read(languages=())
    session = sessions().get(lines.lecture.id)
    growing = not lines.lecture.transcribed or (session and not session.wrapped_up)
    if growing and end_s > max((line.end for line in spoken), default=0):
        raise AudimaxError(_("The end of this passage has not been captioned yet. Try again in a moment."))
    if chosen := [line for line in spoken if line.start < end_s and line.end > start_s]:
        return _around(lines, spoken, chosen, start_s, end_s)
    if not audio_store().has(lines.lecture.id):
        raise AudimaxError(_("There is neither text nor audio in this passage."))
    return Cut(lines.lecture.id, 0, -1, start_s, end_s, now())


def _around(
    lines: Lines, spoken: Sequence[Caption], chosen: list[Caption], start_s: float, end_s: float
) -> Cut:
    first, last = chosen[0].id, chosen[-1].id
    begins, ends = min(line.start for line in chosen), max(line.end for line in chosen)
    before = max((line.end for line in spoken if line.id < first), default=0.0)
    after = min((line.start for line in spoken if line.id > last), default=ends + MARGIN_S)
    start_s = min(start_s, begins, max(before, begins - MARGIN_S))
    end_s = max(end_s, ends, min(after, ends + MARGIN_S))
    return Cut(lines.lecture.id, first, last, start_s, end_s, now())
