"""Audio and video files as the engine hears them: 16 kHz mono s16le."""

from collections.abc import Iterator
from pathlib import Path

import av

from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError


def read_audio(path: Path) -> Iterator[bytes]:
    """The file's first audio track, a little at a time. A file that isn't audio fails at the call."""
    try:
        # With no protocol but our own handle, a playlist can open no other file or address.
        file = path.open("rb")
    except OSError as error:
        raise AudimaxError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        container = av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore")
    except (av.FFmpegError, OSError) as error:
        file.close()
        raise AudimaxError(f"{path} is not an audio or video file.") from error
    if not container.streams.audio:
        file.close()
        raise AudimaxError(f"{path} has no audio track.")

    def chunks() -> Iterator[bytes]:
        resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
        with file, container:
            try:
                for frame in container.decode(audio=0):
                    yield from (out.to_ndarray().tobytes() for out in resampler.resample(frame))
            except (av.FFmpegError, ValueError) as error:
                raise AudimaxError(f"{path} is damaged: its audio cannot be decoded to the end.") from error
            yield from (out.to_ndarray().tobytes() for out in resampler.resample(None))

    return chunks()
