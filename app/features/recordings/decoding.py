"""An uploaded file's audio as raw samples. This runs in a child process."""

import os
from pathlib import Path

from engine.audio import BadMedia, Media
from engine.caption import SAMPLE_RATE

LONGEST_HOURS = 8


def decode(upload: Path, raw: Path) -> str | None:
    """Returns a key of `uploads.PROBLEMS` if it cannot be done."""
    longest_s = LONGEST_HOURS * 3600
    try:
        media = Media(upload)
        if media.seconds > longest_s:
            return "too_long"
        with raw.open("wb") as file:
            for pcm in media:
                file.write(pcm)
                if file.tell() > 2 * SAMPLE_RATE * longest_s:  # a file need not tell its length, or the truth
                    return "too_long"
            file.flush()
            os.fsync(file.fileno())
            return None if file.tell() else "no_audio"
    except BadMedia as error:
        return error.cause
    except OSError:
        return "disk_full"
