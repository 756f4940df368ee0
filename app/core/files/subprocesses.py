"""Reads handed-in files in a process of their own, so that no file can stall or crash the server."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from app.core.i18n import N_, _
from app.core.paths import ROOT
from engine.errors import AudimaxError

P = ParamSpec("P")
T = TypeVar("T")

MEGABYTE = 1024 * 1024
LARGEST_FILE_MB = 100
READING_SECONDS = 60
READING_MEMORY_MB = 2_048

DAMAGED = N_("It is damaged, or not the kind of file that its name says.")


class Refusal(Exception):
    """Why a file cannot be read. It is raised in the reading process, and translated where it is shown."""

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(message)
        self.message, self.values = message, values

    def __str__(self) -> str:
        return _(self.message, **self.values)


def read_in_subprocess(
    name: str, read: Callable[Concatenate[Path, P], T], path: Path, *args: P.args, **kwargs: P.kwargs
) -> T:
    """`read(path, ...)` in a child process. `name` is what the user calls the file."""
    try:
        return _ask(read, path.resolve(), args, kwargs)
    except Refusal as refusal:
        raise AudimaxError(_("Cannot read %(name)s. %(cause)s", name=name, cause=refusal)) from None


def run_in_subprocess(
    work: Callable[Concatenate[Path, P], T], path: Path, *args: P.args, **kwargs: P.kwargs
) -> T:
    """`work(path, ...)` in a child process, however long it takes. It ends with the calling greenlet."""
    return _run(work, path.resolve(), args, kwargs, None)


def _ask(read: Callable[..., T], path: Path, args: object, kwargs: object) -> T:
    size = path.stat().st_size
    if not size:
        raise Refusal(N_("It is empty."))
    if size > LARGEST_FILE_MB * MEGABYTE:
        raise Refusal(N_("It is larger than %(size)s MB."), size=LARGEST_FILE_MB)
    return _run(read, path, args, kwargs, READING_SECONDS)


def _run(work: Callable[..., T], path: Path, args: object, kwargs: object, seconds: float | None) -> T:
    command = [sys.executable, "-c", f"import {__name__} as apart; apart._answer({os.getpid()})"]
    question = pickle.dumps((work, path, args, kwargs))
    try:
        done = subprocess.run(command, input=question, capture_output=True, timeout=seconds, cwd=ROOT)
    except subprocess.TimeoutExpired:
        raise Refusal(N_("Reading it takes more than %(seconds)s seconds."), seconds=seconds) from None
    answer: T | Refusal = Refusal(DAMAGED) if done.returncode else pickle.loads(done.stdout)
    if isinstance(answer, Refusal):
        raise answer
    return answer


def _answer(parent: int) -> None:
    if sys.platform == "linux":
        import resource

        os.nice(10)  # captions go first
        resource.setrlimit(resource.RLIMIT_DATA, (READING_MEMORY_MB * MEGABYTE,) * 2)
    read, path, args, kwargs = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    answer: Any
    try:
        answer = read(path, *args, **kwargs)
    except Refusal as refusal:
        answer = refusal
    except MemoryError:
        answer = Refusal(N_("It unpacks to more than the server can hold."))
    except PermissionError:
        answer = Refusal(N_("You have no permission to open it."))
    pickle.dump(answer, sys.stdout.buffer)


def _end_with(parent: int) -> None:
    """A restarted server does the work anew, and must have the files to itself."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
