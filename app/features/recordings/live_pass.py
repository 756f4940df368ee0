"""While a lecture runs, a worker with room to spare hears its finished lines again, with the best model.

The audio for that is held in memory only, until its lines have been heard or for `LONGEST_HELD_S`.
"""

from functools import partial
from itertools import takewhile

from msgspec.structs import replace

from app.core.engine_jobs import Jobs
from app.core.engine_state import engine_state
from app.features.recordings.revising import revised, wording
from app.lectures.events import AudioArrived, Erased, PassageCut
from app.lectures.log import live_log
from app.lectures.transcript import as_kept
from app.live.sessions import Session, sessions
from engine.bus import messages as m
from engine.caption import SAMPLE_RATE, Caption
from engine.tape import Tape

LONGEST_HELD_S = 90
"""Readers have moved on from older lines."""
ENOUGH_S, LONGEST_PIECE_S = 12, 50
"""A sentence is heard better with those around it."""
QUIET_S = 3
MARGIN_S = 0.3
LOOKS_BACK = 60
"""Lines: more than the held audio has."""
JOBS_A_WORKER = 4


class LivePass:
    def __init__(self) -> None:
        self._jobs = Jobs("revision", patience_s=LONGEST_HELD_S, doublings=5)
        self._tapes: dict[int, Tape] = {}

    def hold(self, audio: AudioArrived) -> None:
        if not _has_room():
            return
        tape = self._tapes.setdefault(audio.lecture.id, Tape(audio.offset))
        tape.drop_before(audio.offset - LONGEST_HELD_S * SAMPLE_RATE)
        tape.add(audio.offset, audio.pcm)

    def forget(self, event: Erased | PassageCut) -> None:
        self._forget(event.lecture.id)

    def tick(self) -> None:
        # Whose audio has waited longest goes first.
        for lecture_id, tape in sorted(self._tapes.items(), key=lambda item: -len(item[1].pcm)):
            session = sessions().get(lecture_id)
            if not (session and _has_room()) or session.lecture.state == "ended":
                self._forget(lecture_id)
            elif len(self._jobs.running) < JOBS_A_WORKER * len(engine_state().workers):
                self._ask(session, tape)

    def _forget(self, lecture_id: int) -> None:
        self._tapes.pop(lecture_id, None)
        self._jobs.cancel(lecture_id)

    def _ask(self, session: Session, tape: Tape) -> None:
        lecture_id, options = session.lecture.id, session.stream.options
        if not self._jobs.may_ask(lecture_id):
            return
        recent = live_log().last_spoken(lecture_id, LOOKS_BACK)[::-1]
        ahead = [line for line in recent if tape.start <= (line.start + MARGIN_S) * SAMPLE_RATE]
        ahead = [line for line in ahead if line.text or line.mark == "unclear" or not line.final]
        lines = list(takewhile(lambda line: _goes_with(ahead[0], line), ahead))
        if not lines:
            return
        following = ahead[len(lines) :]
        silent_s = tape.end / SAMPLE_RATE + session.stream.without_audio_s - lines[-1].end
        is_complete = following[0].final if following else silent_s > QUIET_S
        if not is_complete and lines[-1].end - lines[0].start < ENOUGH_S:
            return
        end_s = min([lines[-1].end + MARGIN_S, *(max(each.start, lines[-1].end) for each in following[:1])])
        end = round(end_s * SAMPLE_RATE)
        tape.drop_before(round((lines[0].start - MARGIN_S) * SAMPLE_RATE))
        start, pcm = tape.start, tape.between(tape.start, end)
        tape.drop_before(end)
        lang, ids = lines[0].lang, range(lines[0].id, lines[-1].id + 1)
        context = " ".join(line.text for line in recent if line.id < ids[0] and line.lang == lang)
        if pcm:
            job = m.Transcribe("", lang, start, pcm, options.glossary, context)
            self._jobs.ask(lecture_id, job, partial(_accept, lecture_id, lang, ids, start / SAMPLE_RATE))


def _has_room() -> bool:
    ready = engine_state().ready
    return bool(ready and ready.revises)


def _goes_with(first: Caption, line: Caption) -> bool:
    fits = line is first or line.end - first.start <= LONGEST_PIECE_S
    return line.final and line.lang == first.lang and fits


def _accept(lecture_id: int, lang: str, ids: range, start_s: float, answer: m.Transcribed) -> None:
    session = sessions().get(lecture_id)
    if not session or session.lecture.state == "ended":
        return
    versions = live_log().between(lecture_id, ids.start, ids.stop)
    touched = {each.id for each in versions if each.machine is not None or _is_rewritten(each)}
    spoken = {each.id: each for each in versions if not each.source and each.lang == lang}
    # A person's work stays, in any language. To the merging, such a line is as good as cut.
    lines = [as_kept(line, cut=line.id in touched) for line in spoken.values()]
    for line in revised(lines, answer, start_s):
        old = spoken[line.id]
        if wording(line.text) != wording(old.text):  # a comma is not worth a change under a reader's eyes
            new = replace(old, text=line.text, words=line.words, start=line.start, end=line.end)
            session.stream.revise(new, by_machine=True)


def _is_rewritten(line: Caption) -> bool:
    """A translation that the engine has improved does not count."""
    return bool(line.revision) and not (line.source and line.text)
