"""One audio track of an open recording, in step with its picture."""

from collections.abc import Iterator
from typing import cast

import av
from av.container import InputContainer

from engine.audio.channels import Downmix
from engine.caption import SAMPLE_RATE

MOST_BAD_PACKETS = 50
"""In a row: about a second. Players pass over such a glitch too."""
SHORTEST_GAP_S = 0.2
"""Less is jitter in the time stamps."""
LONGEST_GAP_S = 600.0
"""More is a jump in the time stamps, unless the rest of the file shows that the time did pass."""
INTERLEAVED_WITHIN_S = 60.0


class Track:
    def __init__(self, container: InputContainer, index: int) -> None:
        self._container, self._audio = container, container.streams.audio[index]
        self._known_s = 0.0
        """How long the recording is known to last."""
        if not container.format.flags & cast(int, av.format.Flags.ts_discont.value):
            self._known_s = declared_seconds(container)

    def __iter__(self) -> Iterator[bytes]:
        """Where the track begins late or has gaps, silence stands in."""
        origin_s, clock_s = (self._container.start_time or 0) / av.time_base, 0.0
        downmix, shape = None, None
        for frame in self._frames():
            gap_s = 0.0 if frame.time is None else frame.time - origin_s - clock_s
            is_gap = (
                SHORTEST_GAP_S < gap_s < max(LONGEST_GAP_S, self._known_s + INTERLEAVED_WITHIN_S - clock_s)
            )
            now = frame.format.name, frame.layout.name, frame.sample_rate
            if downmix is None or is_gap or now != shape:
                yield from downmix.feed(None) if downmix else ()
                downmix, shape = Downmix(frame.layout.nb_channels), now
            if is_gap:
                yield from silence(gap_s)
                clock_s += gap_s
            elif abs(gap_s) > SHORTEST_GAP_S:
                origin_s += gap_s
            clock_s += frame.samples / frame.sample_rate
            yield from downmix.feed(frame)
        yield from downmix.feed(None) if downmix else ()

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Where the file's own word on its length is missing or worthless, the picture serves as a clock."""
        pictures = () if self._known_s else self._container.streams.video[:1]
        bad, picture_s = 0, None
        for packet in self._container.demux(self._audio, *pictures):
            if packet.stream is self._audio:
                try:
                    frames, bad = self._audio.decode(packet), 0
                except av.FFmpegError:
                    frames, bad = [], bad + 1
                    if bad > MOST_BAD_PACKETS:
                        raise
                yield from frames
            elif packet.dts is not None and packet.time_base:
                before_s, picture_s = picture_s, float(packet.dts * packet.time_base)
                if before_s is not None and 0 < picture_s - before_s < LONGEST_GAP_S:
                    self._known_s += picture_s - before_s


def declared_seconds(container: InputContainer) -> float:
    """0 if the file says nothing of its length."""
    return (container.duration or 0) / av.time_base


def silence(seconds: float) -> Iterator[bytes]:
    samples = round(seconds * SAMPLE_RATE)
    return (bytes(2 * min(SAMPLE_RATE, samples - at)) for at in range(0, samples, SAMPLE_RATE))
