"""The audio that a lecturer chose to keep: raw while the lecture runs, Opus afterwards."""

import os
from pathlib import Path

import gevent
import numpy as np

from app.context import off_loop
from engine.caption import SAMPLE_RATE

BITS_PER_SECOND = 24_000


class Recordings:
    def __init__(self, data: Path) -> None:
        self._folder = data / "audio"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._encoding: set[int] = set()

    def path(self, lecture_id: int, suffix: str = "opus") -> Path:
        return self._folder / f"{lecture_id}.{suffix}"

    def write(self, lecture_id: int, offset: int, pcm: bytes) -> None:
        """At its offset, so audio that comes twice does no harm, and a gap is silence."""
        with os.fdopen(os.open(self.path(lecture_id, "pcm"), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.seek(2 * offset)
            file.write(pcm)

    def finish(self, lecture_id: int) -> None:
        if self.path(lecture_id, "pcm").exists() and lecture_id not in self._encoding:
            self._encoding.add(lecture_id)
            gevent.spawn(self._compress, lecture_id)

    def delete(self, lecture_id: int) -> None:
        for suffix in ("pcm", "part", "opus"):
            self.path(lecture_id, suffix).unlink(missing_ok=True)

    def lecture_ids(self) -> set[int]:
        return {int(path.stem) for path in self._folder.iterdir() if path.stem.isdecimal()}

    def _compress(self, lecture_id: int) -> None:
        raw, partial = self.path(lecture_id, "pcm"), self.path(lecture_id, "part")
        try:
            off_loop(_encode, raw, partial)
            if raw.exists():  # else it was withdrawn meanwhile
                partial.replace(self.path(lecture_id))
                raw.unlink()
        finally:
            partial.unlink(missing_ok=True)
            self._encoding.discard(lecture_id)


def _encode(raw: Path, target: Path) -> None:
    import av  # slow to import, and most servers never keep audio

    with raw.open("rb") as source, av.open(target, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=SAMPLE_RATE, layout="mono", bit_rate=BITS_PER_SECOND)
        while pcm := source.read(2 * SAMPLE_RATE):
            frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], format="s16", layout="mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
