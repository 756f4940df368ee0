"""Audio and video files as the engine hears them: 16 kHz mono s16le."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import av

from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError

Cause = Literal["not_media", "no_audio", "damaged"]

CAUSES: dict[Cause, str] = {
    "not_media": "{} is not an audio or video file.",
    "no_audio": "{} has no audio track.",
    "damaged": "{} is damaged: its audio cannot be decoded to the end.",
}
MOST_BAD_PACKETS = 50
"""In a row: about a second. Players pass over such a glitch too."""
SHORTEST_GAP_S, LONGEST_GAP_S = 0.2, 600.0
"""Less is jitter in the time stamps, and more is a jump in them."""


class BadMedia(AudimaxError):
    def __init__(self, path: Path, cause: Cause) -> None:
        super().__init__(CAUSES[cause].format(path))
        self.cause = cause


class Media:
    """A file's first audio track. A file that isn't audio fails here, and a damaged one when it is read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = path.open("rb")
        except OSError as error:
            raise AudimaxError(f"Cannot read {path}: {error.strerror}.") from error
        try:
            # With no protocol but our own handle, a playlist can open no other file or address.
            options = {"protocol_whitelist": "none"}
            self._container = av.open(self._file, "r", options=options, metadata_errors="ignore")
        except (av.FFmpegError, OSError) as error:
            self._file.close()
            raise BadMedia(path, "not_media") from error
        if not self._container.streams.audio:
            self._file.close()
            raise BadMedia(path, "no_audio")
        self.seconds = (self._container.duration or 0) / av.time_base
        """What the file says of its length; 0 if nothing."""

    def __iter__(self) -> Iterator[bytes]:
        """A little at a time. Where the track begins late or has gaps, silence keeps it in step."""
        with self._file, self._container:
            origin_s, clock_s = (self._container.start_time or 0) / av.time_base, 0.0
            resampler, shape = av.AudioResampler(), None
            try:
                for frame in self._frames():
                    gap_s = 0.0 if frame.time is None else frame.time - origin_s - clock_s
                    if SHORTEST_GAP_S < gap_s < LONGEST_GAP_S:
                        yield from _silence(round(gap_s * SAMPLE_RATE))
                        clock_s += gap_s
                    elif abs(gap_s) > SHORTEST_GAP_S:
                        origin_s += gap_s
                    clock_s += frame.samples / frame.sample_rate
                    if shape != (now := (frame.format.name, frame.layout.name, frame.sample_rate)):
                        yield from _resampled(resampler, None)
                        resampler, shape = av.AudioResampler("s16", "mono", SAMPLE_RATE), now
                    yield from _resampled(resampler, frame)
            except (av.FFmpegError, ValueError) as error:
                raise BadMedia(self._path, "damaged") from error
            yield from _resampled(resampler, None)

    def _frames(self) -> Iterator[av.AudioFrame]:
        bad = 0
        for packet in self._container.demux(self._container.streams.audio[0]):
            try:
                frames, bad = packet.decode(), 0
            except av.FFmpegError:
                frames, bad = [], bad + 1
                if bad > MOST_BAD_PACKETS:
                    raise
            yield from frames


def read_audio(path: Path) -> Iterator[bytes]:
    return iter(Media(path))


def _resampled(resampler: av.AudioResampler, frame: av.AudioFrame | None) -> Iterator[bytes]:
    return (out.to_ndarray().tobytes() for out in resampler.resample(frame))


def _silence(samples: int) -> Iterator[bytes]:
    return (bytes(2 * min(SAMPLE_RATE, samples - at)) for at in range(0, samples, SAMPLE_RATE))
