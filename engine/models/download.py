"""Fetch the files that a conversion needs from the Hugging Face hub."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import filter as matching
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, HfFileMetadata, constants, errors, get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tqdm import tqdm

from engine.errors import AudimaxError
from engine.models.checkpoint import WEIGHT_FILES

constants.HF_HUB_DISABLE_TELEMETRY = True

SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "vocab.json",
    "vocabulary.*",
    "*_vocabulary.*",
    "*.spm",
    "*.model",
)
# A repository may also hold a model that is converted already.
WEIGHTS = (*WEIGHT_FILES, "model.bin")


class _Progress(tqdm):  # type: ignore[type-arg]
    """Also shown in a log, though less often. Small files finish before it appears."""

    def __init__(self, *args: Any, told: Callable[[float], None], **options: Any) -> None:
        options.pop("name", None)
        pace = 0.2 if sys.stderr.isatty() else 5
        options.update(disable=False, delay=0.5, mininterval=pace)
        self._told = told
        super().__init__(*args, **options)

    def update(self, n: Any = 1) -> None:
        super().update(n)
        self._told(self.n)


@contextmanager
def _causes() -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        raise AudimaxError("its publisher asks you to accept its terms and to set HF_TOKEN") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise AudimaxError("there is no such folder, and no such model on the hub") from error
    except errors.HfHubHTTPError as error:
        raise AudimaxError(f"the hub answered with status {error.response.status_code}") from error
    except (errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise AudimaxError("it is not on this machine, and the hub cannot be reached") from error
    except OSError:
        raise
    except Exception as error:  # the hub's HTTP library, and so its errors, differ between versions
        raise AudimaxError(f"the hub cannot be reached ({type(error).__name__})") from error


def locate(name: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit that would be fetched, and the files needed from it."""
    with _causes():
        info = HfApi().model_info(name, revision=revision, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    files = [file.rfilename for file in info.siblings or () if "/" not in file.rfilename]
    weights = next((found for pattern in WEIGHTS if (found := matching(files, pattern))), None)
    if weights is None:
        raise AudimaxError("the hub has no weights for it that Audimax reads")
    return str(info.sha), [file for pattern in SMALL_FILES for file in matching(files, pattern)] + weights


def download(name: str, commit: str, files: list[str], folder: Path, told: Callable[[float], None]) -> None:
    """It goes on from what `folder` has, which the hub's own function does not."""
    folder.mkdir(parents=True, exist_ok=True)
    with _causes():
        urls = {file: hf_hub_url(name, file, revision=commit) for file in files}
        about = {file: get_hf_file_metadata(url) for file, url in urls.items()}
        done, total = 0, sum(each.size or 0 for each in about.values()) or 1

        def note(received: float) -> None:
            told((done + received) / total)

        for file, url in urls.items():
            _fetch(url, folder / file, about[file], note)
            done += about[file].size or 0


def _fetch(url: str, path: Path, about: HfFileMetadata, told: Callable[[float], None]) -> None:
    # Only a large file's ETag is its SHA-256. Without one, what is there cannot be trusted after a crash.
    digest = about.etag if re.fullmatch(r"[0-9a-f]{64}", about.etag or "") else None
    with path.open("a+b" if digest else "w+b") as file:
        begun = file.tell()
        bar: Any = partial(_Progress, told=told)
        options = {"headers": build_hf_headers(), "displayed_filename": path.name, "tqdm_class": bar}
        http_get(url, file, resume_size=begun, expected_size=about.size, **options)
        file.seek(0)
        if not digest or hashlib.file_digest(file, "sha256").hexdigest() == digest:
            return
    path.unlink()
    if not begun:
        raise AudimaxError(f"its {path.name} arrived damaged")
    _fetch(url, path, about, told)
