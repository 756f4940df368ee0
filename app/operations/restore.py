"""Restoring a backup. It is unpacked and checked apart, and what it replaces is set aside."""

import shutil
import sqlite3
import time
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec
from sqlite_utils import Database

from app.core.database import OWED
from app.core.locking import server_lock
from app.lectures import erasure
from app.operations.backup import AUDIO, DATABASE, FORMAT, MANIFEST, SECRET_KEY, SLIDE, Manifest, end_lectures
from app.operations.carrying_over import carry_over
from app.operations.data_folder import open_database
from engine.errors import AudimaxError

SET_ASIDE = "replaced-"
STORED = (DATABASE, f"{DATABASE}-*", SECRET_KEY, "audio", "slides", "uploads")
TRANSIENT = ("live.db*", "visits")
"""What may not outlive its lecture, and so is not set aside."""
LARGEST_MANIFEST = 4096


@dataclass(frozen=True)
class Restored:
    made_at: float
    set_aside: Path | None
    deletions_known: bool


def restore_backup(source: Path, data: Path) -> Restored:
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _manifest(archive, source)
            with server_lock(data):
                staged = data / ".restoring"
                shutil.rmtree(staged, ignore_errors=True)  # what a killed run left
                staged.mkdir(mode=0o700)
                try:
                    grown = _grown_out_of(manifest, data)
                    _stage(archive, staged, grown)
                    return Restored(manifest.made_at, _swap(staged, data), bool(grown))
                finally:
                    shutil.rmtree(staged)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, msgspec.MsgspecError) as error:
        raise AudimaxError(
            f"{source} is no Audimax backup, or it is damaged. Nothing was changed."
        ) from error
    except sqlite3.Error as error:
        raise AudimaxError(f"The backup cannot be restored: {error}. Nothing was changed.") from error


def _manifest(archive: zipfile.ZipFile, source: Path) -> Manifest:
    with archive.open(MANIFEST) as file:
        manifest = msgspec.json.decode(file.read(LARGEST_MANIFEST), type=Manifest)
    if manifest.format > FORMAT:
        raise AudimaxError(
            f"{source} is from a newer version of Audimax: upgrade first. Nothing was changed."
        )
    return manifest


def _grown_out_of(manifest: Manifest, data: Path) -> list[Path]:
    """The folders, set aside or in use, whose data went on from this backup. The newest comes last."""
    grown = []
    for folder in (*sorted(data.glob(f"{SET_ASIDE}*")), data):
        if not (folder / DATABASE).is_file():
            continue
        try:
            with open_database(folder) as db:
                if db.execute("SELECT 1 FROM backups WHERE token = ?", [manifest.token]).fetchone():
                    _require_sound(db)
                    grown.append(folder)
        except (AudimaxError, sqlite3.Error) as error:
            if not (isinstance(error, sqlite3.Error) or error.__cause__):
                raise  # a newer version's
            raise AudimaxError(
                f"{folder / DATABASE} is damaged, so what was deleted since the backup cannot be told. "
                "To get back all that the backup holds, restore it into an empty folder."
            ) from error
    return grown


def _require_sound(db: Database) -> None:
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("its database is damaged")


def _stage(archive: zipfile.ZipFile, staged: Path, grown: list[Path]) -> None:
    needed = sum(entry.file_size for entry in archive.infolist()) + archive.getinfo(DATABASE).file_size
    if needed > (free := shutil.disk_usage(staged).free):
        raise AudimaxError(f"Restoring takes {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free.")
    _extract(archive, DATABASE, staged)
    with open_database(staged) as db:
        _require_sound(db)
        cuts = [cut for folder in grown for cut in carry_over(db, folder / DATABASE)]
        owners = {
            AUDIO: {str(row[0]) for row in db.execute("SELECT id FROM lectures WHERE keep_audio")},
            SLIDE: {str(row[0]) for row in db.execute("SELECT id FROM decks")},
        }
        for name in archive.namelist():
            found = ((pattern.fullmatch(name), ids) for pattern, ids in owners.items())
            if name == SECRET_KEY or any(match and match["id"] in ids for match, ids in found):
                _extract(archive, name, staged)
        erasure.catch_up_offline(db, staged, cuts)
        if grown:
            db.execute("VACUUM")
            (staged / f"{DATABASE}{OWED}").unlink(missing_ok=True)
    if grown and (grown[-1] / SECRET_KEY).is_file():
        shutil.copy(grown[-1] / SECRET_KEY, staged)  # it may have been replaced to sign everybody out


def _extract(archive: zipfile.ZipFile, name: str, staged: Path) -> None:
    Path(archive.extract(name, staged)).chmod(0o600)


def _swap(staged: Path, data: Path) -> Path | None:
    aside = None
    if (data / DATABASE).is_file():
        with open_database(data) as db:
            end_lectures(db, data, time.time())
    if present := [path for pattern in STORED for path in data.glob(pattern)]:
        aside = (
            data / f"{SET_ASIDE}{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{time.time_ns() % 10**9:09}"
        )
        aside.mkdir(mode=0o700)
        for path in present:
            path.rename(aside / path.name)
    for path in [path for pattern in TRANSIENT for path in data.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path in list(staged.iterdir()):
        path.rename(data / path.name)
    return aside
