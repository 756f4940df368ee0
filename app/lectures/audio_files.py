"""Work on kept audio that takes seconds or minutes. Spans and offsets count 16 kHz samples."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av
import numpy as np

from engine.caption import SAMPLE_RATE

Span = tuple[int, int]

BITS_PER_SECOND = 24_000
SILENT_PACKET = b"\xf8\xff\xfe"
"""20 ms of Opus with the silence flag set."""
SPILL = SAMPLE_RATE // 25
"""The codec spreads a sound over the packets beside it."""


def masked(pcm: bytes, offset: int, spans: Iterable[Span]) -> bytes:
    """`pcm`, which begins at `offset`, with silence in the spans."""
    samples = np.frombuffer(pcm, "<i2").copy()
    for start, end in spans:
        samples[max(start - offset, 0) : max(end - offset, 0)] = 0
    return samples.tobytes()


def zero(raw: Path, spans: Iterable[Span]) -> None:
    with raw.open("r+b") as file:
        length = file.seek(0, os.SEEK_END) // 2
        for start, end in spans:
            file.seek(2 * min(start, length))
            for offset in range(start, min(end, length), SAMPLE_RATE):
                file.write(bytes(2 * min(SAMPLE_RATE, end - offset, length - offset)))
        file.flush()
        os.fsync(file.fileno())


def compress(raw: Path, target: Path, spans: list[Span]) -> None:
    with raw.open("rb") as source, av.open(target, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=SAMPLE_RATE, layout="mono", bit_rate=BITS_PER_SECOND)
        offset = 0
        while len(pcm := source.read(2 * SAMPLE_RATE)) > 1:
            # A full disk can leave half a sample at the end.
            samples = np.frombuffer(masked(pcm[: len(pcm) // 2 * 2], offset, spans), "<i2")
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
            offset += len(samples)
        container.mux(stream.encode(None))
    _sync(target)


def silence_packets(opus: Path, target: Path, spans: list[Span]) -> None:
    """All other packets are copied, so that they keep their times and lose no quality."""
    with av.open(opus) as source, av.open(target, "w", format="ogg") as container:
        stream = container.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux(audio=0):
            if packet.pts is None:
                continue
            first, last = (
                _offset(packet, ticks) for ticks in (packet.pts, packet.pts + (packet.duration or 0))
            )
            if any(start - SPILL < last and first < end + SPILL for start, end in spans):
                silent: av.Packet[Any] = av.Packet(SILENT_PACKET)
                silent.pts, silent.dts = packet.pts, packet.dts
                silent.duration, silent.time_base = packet.duration, packet.time_base
                packet = silent
            packet.stream = stream
            container.mux(packet)
    _sync(target)


def read_opus(opus: Path, start: int, end: int) -> bytes:
    """Less if the recording ends sooner."""
    parts, first = [], None
    with av.open(opus) as container:
        stream, resampler = container.streams.audio[0], av.AudioResampler("s16", "mono", SAMPLE_RATE)
        origin_s = next((frame.time or 0.0 for frame in container.decode(stream)), 0.0)
        container.seek(max(0, start // SAMPLE_RATE - 1) * stream.rate, stream=stream)  # with a run-up
        for frame in container.decode(stream):
            offset = round(((frame.time or 0.0) - origin_s) * SAMPLE_RATE)
            first = offset if first is None else first
            parts += [out.to_ndarray().tobytes() for out in resampler.resample(frame)]
            if offset > end:
                break
    skipped = start - (first or 0)
    return b"".join(parts)[2 * skipped : 2 * (skipped + end - start)]


def _offset(packet: "av.Packet[av.AudioStream]", ticks: int) -> int:
    return int(ticks * packet.time_base * SAMPLE_RATE)


def _sync(path: Path) -> None:
    """The file is about to take the place of the only other copy."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
