"""Converted models on disk, each fetched and converted once.

A model's folder appears whole, by one rename, or not at all. Nothing here needs the network or
imports a model library until a model is missing.
"""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from engine.errors import AudimaxError
from engine.models import prefix
from engine.models.catalogue import find
from engine.settings import EngineSettings

FORMAT = 1
"""Raised when the conversion changes, so that models are converted anew."""
MANIFEST = "audimax.json"


class ModelUnavailable(AudimaxError):
    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"The model {name} is unavailable: {cause}.")
        self.name, self.cause = name, str(cause)


class Manifest(msgspec.Struct, frozen=True):
    name: str
    revision: str
    family: str
    format: int = 0
    layout: int | None = None
    """For a Whisper model that was converted here, its `engine.models.prefix.LAYOUT`."""

    @property
    def current(self) -> bool:
        return self.format == FORMAT and self.layout in (None, prefix.LAYOUT)


def manifest(folder: Path) -> Manifest | None:
    """None for a model that something else converted."""
    path = folder / MANIFEST
    return msgspec.json.decode(path.read_bytes(), type=Manifest) if path.is_file() else None


def stored(settings: EngineSettings) -> dict[Path, Manifest]:
    folders = sorted(path.parent for path in settings.models_dir.glob(f"[!.]*/{MANIFEST}"))
    return {folder: found for folder in folders if (found := manifest(folder))}


def cached(name_or_folder: str, settings: EngineSettings) -> Path | None:
    """The model's CTranslate2 folder, if it can be used as it is."""
    given = Path(name_or_folder).expanduser()
    if (given / "model.bin").is_file():
        found = manifest(given)
        if found and not found.current:
            raise ModelUnavailable(name_or_folder, "another version of Audimax converted it")
        return given
    folder = settings.models_dir / _key(name_or_folder)
    found = manifest(folder)
    return folder if found and found.current else None


def obtain(
    name_or_folder: str, settings: EngineSettings, told: Callable[[float], None] = lambda _share: None
) -> Path:
    """The CTranslate2 folder for a hub name or a local folder, fetched and converted if need be.

    `told` hears what share of a download is done.
    """
    try:
        if folder := cached(name_or_folder, settings):
            return folder
        folder = settings.models_dir / _key(name_or_folder)
        with _working_on(folder) as scratch:
            if not cached(name_or_folder, settings):
                _build(name_or_folder, scratch, told)
                _discard(folder, scratch)
                (scratch / "converted").rename(folder)
        return folder
    except ModelUnavailable:
        raise
    except AudimaxError as error:
        raise ModelUnavailable(name_or_folder, error) from error
    except OSError as error:
        raise ModelUnavailable(
            name_or_folder, f"{error.strerror or error} in {settings.models_dir}"
        ) from error


def remove(folder: Path) -> None:
    with _working_on(folder) as scratch:
        _discard(folder, scratch)


def _key(name_or_folder: str) -> str:
    given = Path(name_or_folder).expanduser()
    if given.is_dir():
        files = sorted(
            (str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in given.resolve().iterdir()
        )
        label, version = given.resolve().name, hashlib.sha256(repr(files).encode()).hexdigest()
    else:
        entry = find(name_or_folder)
        label, version = name_or_folder, (entry and entry.revision) or "main"
    return re.sub(r"[^\w.-]", "--", label).lstrip(".") + "@" + version[:12]


@contextmanager
def _working_on(folder: Path) -> Iterator[Path]:
    """Sole use of a model's folder, and an empty scratch folder on the same disk."""
    scratch = folder.parent / ".work" / folder.name
    scratch.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{scratch}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        _say(f"Waiting for another process that is fetching {folder.name}")
        lock.acquire()
    try:
        shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def _discard(folder: Path, scratch: Path) -> None:
    if folder.exists():
        folder.rename(scratch / "discarded")


def _build(name: str, scratch: Path, told: Callable[[float], None]) -> None:
    from engine.models.convert import convert
    from engine.models.download import download, locate

    source, revision = Path(name).expanduser(), "local"
    if not source.is_dir():
        entry = find(name)
        revision, files = locate(name, entry.revision if entry else None)
        _say(f"Downloading {name}" + (f" ({entry.size_mb} MB, {entry.licence})" if entry else ""))
        # It outlasts a failure, unlike the scratch folder.
        begun = scratch.with_name(f"{scratch.name}.download")
        for outdated in set(begun.glob("*")) - {begun / revision}:
            shutil.rmtree(outdated)
        download(name, revision, files, begun / revision, told)
        source = (begun / revision).rename(scratch / "original")
        begun.rmdir()
    converted = scratch / "converted"
    if (source / "model.bin").is_file():
        source.rename(converted)
        about = Manifest(name, revision, "converted", FORMAT)
    else:
        _say(f"Converting {name}")
        converted.mkdir()
        family = convert(source, converted)
        about = Manifest(name, revision, family, FORMAT, prefix.LAYOUT if family == "whisper" else None)
    (converted / MANIFEST).write_bytes(msgspec.json.encode(about))
    for path in converted.rglob("*"):
        if path.is_file():
            # Otherwise a power cut could leave the folder in place with its files empty.
            with path.open("rb+") as file:
                os.fsync(file.fileno())


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
