"""Telling an engine that hangs from one that is only slow."""

import contextlib

import psutil

LOOK_EVERY_S = 0.25
USUAL_SILENCE_S = 0.5
STALLED_AFTER_S = 1.0
"""Silent beyond the usual, and doing nothing: stopped, or deadlocked."""
SPINNING_AFTER_S = 20.0
"""Silent though at work, for longer than any pass takes."""
WORKING_SHARE = 0.2


class HangDetector:
    """Counts looks instead of seconds, so that time in which the watcher stood still does not count."""

    def __init__(self, pid: int, spinning_after_s: float = SPINNING_AFTER_S) -> None:
        self._pid, self._spinning_after_s = pid, spinning_after_s
        self._silent_s = self._idle_s = self._cpu_s = 0.0

    def heard(self) -> None:
        self._silent_s = self._idle_s = 0.0

    def hangs(self) -> bool:
        """Ask after each `LOOK_EVERY_S` of silence."""
        self._silent_s += LOOK_EVERY_S
        if self._silent_s <= USUAL_SILENCE_S:
            return False
        self._idle_s = 0.0 if self._works() else self._idle_s + LOOK_EVERY_S
        return self._idle_s >= STALLED_AFTER_S or self._silent_s >= self._spinning_after_s

    def _works(self) -> bool:
        """It uses a processor, or one of its threads is waiting for one or for the disk."""
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            if process.status() == psutil.STATUS_STOPPED:
                return False
            before, self._cpu_s = self._cpu_s, sum(process.cpu_times()[:2])
            if self._cpu_s - before > WORKING_SHARE * LOOK_EVERY_S:
                return True
            return psutil.LINUX and any(_wants_to_run(thread.id) for thread in process.threads())
        return False


def _wants_to_run(thread_id: int) -> bool:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(thread_id).status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return False
