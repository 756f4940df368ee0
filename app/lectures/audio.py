"""The audio that a lecturer chose to keep: raw while the lecture runs, Opus afterwards.

A lecture's files say what is left to do, so work that a crash interrupts is simply done again:

    ID.pcm    raw, to be compressed once the lecture has ended
    ID.uncut  Opus that may still hold a passage that was cut, so it is served to nobody
    ID.opus   finished
    ID.part   being written, from one of the first two
    ID.cuts   the spans of samples that were cut, as JSON
"""

import contextlib
import logging
import math
import os
from pathlib import Path

import gevent
import msgspec
from gevent.pool import Group

from app.core.context import off_loop, service
from app.core.files.subprocesses import Refusal, run_in_subprocess
from app.core.i18n import _
from app.lectures import audio_files
from app.lectures.audio_files import Span
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError

log = logging.getLogger(__name__)

AUDIO_SUFFIXES = ("pcm", "uncut", "opus")
RETRY_EVERY_S = 300


class AudioStore:
    def __init__(self, data: Path) -> None:
        self._folder = data / "audio"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._finishing: dict[int, gevent.Greenlet] = {}
        self._zeroing = Group()
        self._masks: dict[int, list[Span]] = {}
        """The cuts of the lectures that are being written."""

    def path(self, lecture_id: int, suffix: str = "opus") -> Path:
        return self._folder / f"{lecture_id}.{suffix}"

    def has(self, lecture_id: int) -> bool:
        """Whether there is audio, finished or not."""
        return any(self.path(lecture_id, suffix).exists() for suffix in AUDIO_SUFFIXES)

    def lecture_ids(self) -> set[int]:
        return {int(path.stem) for path in self._folder.iterdir() if path.stem.isdecimal()}

    def cuts(self, lecture_id: int) -> list[Span]:
        path = self.path(lecture_id, "cuts")
        return msgspec.json.decode(path.read_bytes(), type=list[Span]) if path.exists() else []

    def write(self, lecture_id: int, offset: int, pcm: bytes) -> bool:
        """At its offset, so audio that comes twice does no harm, and a gap is silence.

        False if the disk did not take it.
        """
        raw = self.path(lecture_id, "pcm")
        try:
            with os.fdopen(os.open(raw, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                if lecture_id not in self._masks:
                    self._masks[lecture_id] = self.cuts(lecture_id)
                    self._zero(lecture_id, self._masks[lecture_id])  # a crash may have interrupted that
                file.seek(2 * offset)
                file.write(audio_files.masked(pcm, offset, self._masks[lecture_id]))
        except OSError:
            return False
        return True

    def adopt(self, lecture_id: int, raw: Path) -> None:
        """Keep raw audio that lies elsewhere in the data folder, and that may be deleted there."""
        self.delete(lecture_id)
        self.path(lecture_id, "pcm").hardlink_to(raw)

    def silence(self, lecture_id: int, start_s: float, end_s: float) -> None:
        """Remove a passage for good, and keep all other times. From now on nobody gets to hear it."""
        try:
            span = self._note_cut(lecture_id, start_s, end_s)
        except OSError as error:
            raise AudimaxError(_("The audio cannot be cut: %(cause)s.", cause=error.strerror)) from error
        if span:
            self._zero(lecture_id, [span])
        if self.path(lecture_id, "uncut").exists():
            self.finish(lecture_id)

    def silence_offline(self, lecture_id: int, start_s: float, end_s: float) -> None:
        """As `silence`, for a data folder that no server uses. Returns when it is done."""
        self._note_cut(lecture_id, start_s, end_s)
        raw, uncut, partial = (self.path(lecture_id, suffix) for suffix in ("pcm", "uncut", "part"))
        if raw.exists():
            audio_files.zero(raw, self.cuts(lecture_id))
        if uncut.exists():
            audio_files.silence_packets(uncut, partial, self.cuts(lecture_id))
            partial.replace(self.path(lecture_id))
            uncut.unlink()

    def finish(self, lecture_id: int) -> None:
        """The lecture has ended. Begin whatever is left to do to its audio."""
        self._masks.pop(lecture_id, None)
        if self._unfinished(lecture_id) and lecture_id not in self._finishing:
            self._finishing[lecture_id] = gevent.spawn(self._finish, lecture_id)

    def wait(self) -> None:
        """Until the work that has begun is done."""
        gevent.joinall([*self._zeroing, *self._finishing.values()])

    def delete(self, lecture_id: int) -> None:
        self._masks.pop(lecture_id, None)
        if finishing := self._finishing.pop(lecture_id, None):
            finishing.kill(block=False)
        for suffix in (*AUDIO_SUFFIXES, "part", "cuts.new", "cuts"):
            self.path(lecture_id, suffix).unlink(missing_ok=True)

    def _note_cut(self, lecture_id: int, start_s: float, end_s: float) -> Span | None:
        """None if there is nothing to do."""
        if not self.has(lecture_id) or end_s <= start_s:
            return None
        span = max(0, math.floor(start_s * SAMPLE_RATE)), math.ceil(end_s * SAMPLE_RATE)
        if span in (spans := self.cuts(lecture_id)):
            return span
        fresh = self.path(lecture_id, "cuts.new")
        with fresh.open("wb") as file:
            file.write(msgspec.json.encode([*spans, span]))
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            self.path(lecture_id).replace(self.path(lecture_id, "uncut"))
        fresh.replace(self.path(lecture_id, "cuts"))
        if lecture_id in self._masks:
            self._masks[lecture_id].append(span)
        return span

    def _zero(self, lecture_id: int, spans: list[Span]) -> None:
        def zero() -> None:
            with contextlib.suppress(OSError):  # compressed meanwhile, which heeds the cuts itself
                audio_files.zero(self.path(lecture_id, "pcm"), spans)

        if spans:
            self._zeroing.spawn(off_loop, zero)

    def _unfinished(self, lecture_id: int) -> Path | None:
        sources = (self.path(lecture_id, suffix) for suffix in ("pcm", "uncut"))
        return next((source for source in sources if source.exists()), None)

    def _finish(self, lecture_id: int) -> None:
        partial, uncut = self.path(lecture_id, "part"), self.path(lecture_id, "uncut")
        try:
            while source := self._unfinished(lecture_id):
                spans = self.cuts(lecture_id)
                rewrite = audio_files.silence_packets if source == uncut else audio_files.compress
                run_in_subprocess(rewrite, source, partial.resolve(), spans)
                if spans == self.cuts(lecture_id):
                    partial.replace(self.path(lecture_id))
                    uncut.unlink(missing_ok=True)
                else:  # another cut came meanwhile
                    partial.replace(uncut)
                self.path(lecture_id, "pcm").unlink(missing_ok=True)
        except (Refusal, OSError):
            log.warning("The audio of lecture %d could not be written. Is the disk full?", lecture_id)
        finally:
            partial.unlink(missing_ok=True)
            self._finishing.pop(lecture_id, None)


def audio_store() -> AudioStore:
    return service(AudioStore)
