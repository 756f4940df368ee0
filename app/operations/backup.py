"""Writing a backup, beside a running server: one ZIP file with the database and what belongs to it."""

import contextlib
import re
import secrets
import sqlite3
import tempfile
import time
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import msgspec
from sqlite_utils import Database

from app.campus.importing.steps import between_imports
from app.core.database import insert
from app.lectures import transcript
from app.lectures.log import LiveLog
from app.lectures.records import end_all, get_lecture
from app.operations.data_folder import open_database, require_data
from engine.errors import AudimaxError

MANIFEST, DATABASE, SECRET_KEY = "audimax-backup.json", "audimax.db", "secret_key"
AUDIO = re.compile(r"audio/(?P<id>[0-9]+)\.(opus|uncut|pcm|cuts)")
SLIDE = re.compile(r"slides/(?P<id>[0-9]+)/\w+\.\w+")
FORMAT = 1


class Manifest(msgspec.Struct):
    format: int
    version: str
    token: str
    made_at: float


def write_backup(data: Path, target: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    require_data(data)
    if not target.parent.is_dir():
        raise AudimaxError(f"There is no folder {target.parent}.")
    if target.exists() and not _is_backup(target):
        raise AudimaxError(f"{target} exists and is no backup, so it is not replaced.")
    manifest = Manifest(FORMAT, version("audimax"), secrets.token_hex(16), time.time())
    with (
        open_database(data) as db,
        tempfile.TemporaryDirectory(prefix=".audimax-", dir=target.parent) as folder,
    ):
        scratch = Path(folder)
        try:
            insert(db, "backups", token=manifest.token, made_at=manifest.made_at)
            with between_imports(data):
                db.execute("VACUUM INTO ?", [str(scratch / DATABASE)])
            with open_database(scratch) as snapshot:
                end_lectures(snapshot, data, manifest.made_at)
                _mark_whole(snapshot, manifest)
            _pack(data, scratch, manifest).replace(target)
            _mark_whole(db, manifest)
        except sqlite3.Error as error:
            raise AudimaxError(f"The backup failed: {error}.") from error


def end_lectures(db: Database, data: Path, moment: float) -> None:
    """In a copy, running lectures end with the text that is to be kept: it must switch on no microphone."""
    if (data / "live.db").is_file():
        log = LiveLog(data)
        for lecture_id in log.lecture_ids():
            if (lecture := get_lecture(db, lecture_id)) and lecture.keep_text:
                transcript.keep_lines(db, lecture_id, log.final_lines(lecture_id))
    end_all(db, moment)


def _mark_whole(db: Database, manifest: Manifest) -> None:
    db.execute("UPDATE backups SET whole = 1 WHERE token = ?", [manifest.token])


def _pack(data: Path, scratch: Path, manifest: Manifest) -> Path:
    path = scratch / "backup.zip"
    path.touch(mode=0o600)
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
        archive.write(scratch / DATABASE, DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
        tried: set[str] = set()
        # A file that is gone by its turn was deleted, or has just been compressed or cut under a new name.
        while names := sorted(set(_file_names(data)) - tried):
            tried.update(names)
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    archive.write(data / name, name)
    return path


def _file_names(data: Path) -> Iterator[str]:
    for path in (*data.glob(SECRET_KEY), *data.glob("audio/*"), *data.glob("slides/*/*")):
        name = path.relative_to(data).as_posix()
        if name == SECRET_KEY or AUDIO.fullmatch(name) or SLIDE.fullmatch(name):
            yield name


def _is_backup(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, MANIFEST).exists()
