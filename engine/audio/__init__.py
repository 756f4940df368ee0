"""Audio and video files as the engine hears them: 16 kHz mono s16le."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import av
from av.container import InputContainer

from engine.audio.parts import Part, is_unfinished, parts
from engine.audio.track import Track, declared_seconds
from engine.errors import AudimaxError

Cause = Literal["not_media", "no_audio", "damaged", "unfinished"]

CAUSES: dict[Cause, str] = {
    "not_media": "{} is not an audio or video file.",
    "no_audio": "{} has no audio track.",
    "damaged": "{} is damaged: its audio cannot be decoded to the end.",
    "unfinished": "{}: the recording is unfinished. It was cut off before its index was written.",
}
MORE_SPEECH = 2
"""A later track must have this many times an earlier one's speech. A dubbed version has about as much."""


class BadMedia(AudimaxError):
    def __init__(self, path: Path, cause: Cause) -> None:
        super().__init__(CAUSES[cause].format(path))
        self.cause = cause


class Media:
    """The speech in a file. A file that isn't audio fails here, and a damaged one when it is read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with contextlib.ExitStack() as on_failure:
            try:
                self._file = on_failure.enter_context(path.open("rb"))
                self._parts = parts(self._file)
                part = next(self._parts)
            except OSError as error:
                raise AudimaxError(f"Cannot read {path}: {error.strerror}.") from error
            self._first = part, self._open(part, "not_media")
            on_failure.pop_all()
        self.seconds = declared_seconds(self._first[1])
        """What the file says of its length, or of its first part's; 0 if nothing."""

    def __iter__(self) -> Iterator[bytes]:
        """A second at a time at most."""
        with self._file:
            yield from self._read(*self._first)
            for part in self._parts:
                yield from self._read(part, self._open(part, "damaged"))

    def _open(self, part: BinaryIO | Part, otherwise: Cause) -> InputContainer:
        if is_unfinished(part):
            raise BadMedia(self._path, "unfinished")
        try:
            if part.seekable():
                part.seek(0)
            # With no protocol but our own handle, a playlist can open no other file or address.
            container = av.open(part, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore")
        except (av.FFmpegError, OSError) as error:
            raise BadMedia(self._path, otherwise) from error
        if not container.streams.audio:
            container.close()
            raise BadMedia(self._path, "no_audio" if otherwise == "not_media" else otherwise)
        return container

    def _read(self, part: BinaryIO | Part, container: InputContainer) -> Iterator[bytes]:
        index, tracks = 0, len(container.streams.audio)
        if tracks > 1 and part.seekable():
            container.close()
            speech_s = [self._speech_s(part, track) for track in range(tracks)]
            index = next(i for i, seconds in enumerate(speech_s) if MORE_SPEECH * seconds >= max(speech_s))
            container = self._open(part, "damaged")
        with container:
            try:
                yield from Track(container, index)
            except (av.FFmpegError, ValueError) as error:
                raise BadMedia(self._path, "damaged") from error

    def _speech_s(self, part: BinaryIO | Part, index: int) -> float:
        """As far as the track can be decoded."""
        from engine.speech.voice import voiced_seconds  # slow to import, and most files have one track

        total_s = 0.0
        with self._open(part, "damaged") as container, contextlib.suppress(av.FFmpegError, ValueError):
            for seconds in voiced_seconds(Track(container, index)):
                total_s += seconds
        return total_s


def read_audio(path: Path) -> Iterator[bytes]:
    return iter(Media(path))
