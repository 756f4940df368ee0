"""Reads handed-in files in a process of their own, so that no file can stall or crash the server."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal

import msgspec

from app.features import ROOT
from app.i18n import N_, _
from app.materials.limits import LARGEST_FILE_MB, MEGABYTE, READING_MEMORY_MB, READING_SECONDS, Refusal
from engine.errors import AudimaxError
from engine.glossary import Glossary

DAMAGED = N_("It is damaged, or not the kind of file that its name says.")


class _Answer(msgspec.Struct):
    terms: Glossary = ()
    refusal: str = ""
    values: dict[str, Any] = {}


def glossary_from_slides(path: Path, lang: str) -> Glossary:
    """The terms in slides or notes, or those listed in a .csv or .xlsx glossary."""
    return read_file(path, lang, "table" if path.suffix.lower() in (".csv", ".tsv", ".xlsx") else "document")


def read_file(path: Path, lang: str, kind: Literal["document", "table"], name: str | None = None) -> Glossary:
    if path.stat().st_size > LARGEST_FILE_MB * MEGABYTE:
        answer = _Answer(refusal=N_("It is larger than %(size)s MB."), values={"size": LARGEST_FILE_MB})
    else:
        answer = _ask(kind, str(path.resolve()), lang)
    if answer.refusal:
        cause = _(answer.refusal, **answer.values)
        raise AudimaxError(_("Cannot read %(name)s. %(cause)s", name=name or path.name, cause=cause))
    return answer.terms


def _ask(*arguments: str) -> _Answer:
    command = [sys.executable, "-m", __name__, *arguments]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=READING_SECONDS, cwd=ROOT
        )
    except subprocess.TimeoutExpired:
        return _Answer(
            refusal=N_("Reading it takes more than %(seconds)s seconds."), values={"seconds": READING_SECONDS}
        )
    return _Answer(refusal=DAMAGED) if done.returncode else msgspec.json.decode(done.stdout, type=_Answer)


def _answer(kind: str, path: str, lang: str) -> _Answer:
    if sys.platform == "linux":
        import resource

        os.nice(10)  # captions go first
        resource.setrlimit(resource.RLIMIT_DATA, (READING_MEMORY_MB * MEGABYTE,) * 2)
    try:
        if kind == "table":
            from app.materials.tables import read_table

            return _Answer(read_table(Path(path), lang))
        from app.materials.documents import pages
        from app.materials.extraction import extract_terms

        return _Answer(extract_terms(pages(Path(path)), lang))
    except Refusal as refusal:
        return _Answer(refusal=refusal.message, values=refusal.values)
    except MemoryError:
        return _Answer(refusal=N_("It unpacks to more than the server can hold."))


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_answer(*sys.argv[1:])))
