"""Fetch the files that a conversion needs from the Hugging Face hub."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, errors, hf_hub_download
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

    def __init__(self, *args: Any, **options: Any) -> None:
        options.pop("name", None)
        pace = 0.2 if sys.stderr.isatty() else 5
        options.update(disable=False, delay=0.5, mininterval=pace)
        super().__init__(*args, **options)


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


def download(name: str, commit: str, files: list[str], folder: Path) -> None:
    with _causes():
        for file in files:
            hf_hub_download(name, file, revision=commit, local_dir=folder, tqdm_class=_Progress)
