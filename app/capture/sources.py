"""Where a hall's sound comes from. Each source yields 16 kHz mono s16le in real time, and is open
only while somebody iterates over `listen()`."""

import contextlib
import functools
import itertools
import queue
import shutil
import socket
import subprocess
import time
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import av
import numpy as np

from engine.audio import read_audio
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError

CHUNK_SAMPLES = SAMPLE_RATE // 10
CLOSING_SAMPLES = 2 * SAMPLE_RATE
OPEN_TIMEOUT_S = 10
SILENT_TIMEOUT_S = 3
STREAM_LEAD_S = 5
"""How far a stream may run ahead of the clock, which a live one does only after a stall."""
TCP_PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322, "rtmp": 1935, "rtmps": 443}

Audio = Generator[bytes, None, None]


class Source(Protocol):
    name: str

    def listen(self) -> Audio:
        """Ends only if there will never be more. A failure that may pass is an AudimaxError."""

    def check(self) -> None:
        """Raises what `listen` would, as far as that shows without listening."""


def choose_source(address: str | None, device: str | None, channel: int | None) -> Source:
    if address is None:
        return SoundCard(device, channel)
    if "://" not in address:
        return File(Path(address))
    return SrtStream(address) if address.startswith("srt://") else Stream(address)


class File:
    """It plays while the lecture is live, and waits during a pause."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        # The silence after it lets the engine close the last line.
        self._chunks = _in_chunks(itertools.chain(read_audio(path), [bytes(2 * CLOSING_SAMPLES)]))

    def listen(self) -> Audio:
        yield from _paced(self._chunks, lead_s=0)

    def check(self) -> None:
        """It has been open from the start."""


class Stream:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        # Its password may be before the host, in the path or in the query.
        self.name, self._url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", url
        self._options = {"analyzeduration": "500000", "rtsp_flags": "prefer_tcp", "tls_verify": "1"}

    def listen(self) -> Audio:
        try:
            timeouts = OPEN_TIMEOUT_S, SILENT_TIMEOUT_S
            with av.open(
                self._url, "r", options=self._options, timeout=timeouts, metadata_errors="ignore"
            ) as stream:
                if not stream.streams.audio:
                    raise AudimaxError(f"{self.name} has no audio track.")
                yield from _paced(_in_chunks(_resampled(_decoded(stream))), STREAM_LEAD_S)
        except av.ExitError:
            raise AudimaxError(f"{self.name} does not answer.") from None
        except (av.FFmpegError, ValueError) as error:
            cause = error.strerror if isinstance(error, av.FFmpegError) else "its format has changed"
            raise AudimaxError(f"Cannot read {self.name}: {cause}.") from None
        raise AudimaxError(f"{self.name} has ended.")

    def check(self) -> None:
        """Only knocks: asking for the stream would make it send sound."""
        parts = urlsplit(self._url)
        if parts.scheme in TCP_PORTS:
            try:
                address = parts.hostname, parts.port or TCP_PORTS[parts.scheme]
                socket.create_connection(address, SILENT_TIMEOUT_S).close()
            except (OSError, ValueError):
                raise AudimaxError(f"{self.name} does not answer.") from None


class SrtStream(Stream):
    """PyAV's wheels are built without SRT, so the system's FFmpeg receives it."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        if not shutil.which("ffmpeg"):
            raise AudimaxError("An SRT stream needs FFmpeg. On Debian or Ubuntu: apt install ffmpeg")

    def listen(self) -> Audio:
        command = ["ffmpeg", "-nostdin", "-v", "quiet", "-analyzeduration", self._options["analyzeduration"]]
        command += ["-rw_timeout", f"{SILENT_TIMEOUT_S}000000", "-i", self._url]
        command += ["-f", "s16le", "-ac", "1", "-ar", str(SAMPLE_RATE), "-flush_packets", "1", "-"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdout
            try:
                yield from _paced(
                    iter(functools.partial(ffmpeg.stdout.read, 2 * CHUNK_SAMPLES), b""), STREAM_LEAD_S
                )
            finally:
                ffmpeg.kill()
        raise AudimaxError(f"{self.name} does not answer, or has ended.")


class SoundCard:
    def __init__(self, device: str | None, channel: int | None) -> None:
        self._library, self._channel = portaudio(), channel
        self._device = int(device) if device and device.isdigit() else device
        self.name = str(self._look_up()["name"])

    def listen(self) -> Audio:
        yield from _in_chunks(_resampled(self._frames(self._look_up_anew())))

    def check(self) -> None:
        self._look_up_anew()

    def _look_up_anew(self) -> dict[str, Any]:
        # PortAudio lists devices only as it starts, and a USB microphone may have been plugged in anew.
        self._library._terminate()
        self._library._initialize()
        return self._look_up()

    def _look_up(self) -> dict[str, Any]:
        try:
            about: dict[str, Any] = self._library.query_devices(self._device, "input")
        except (ValueError, self._library.PortAudioError) as error:
            cause = "There is no sound input" if self._device is None else str(error).rstrip(".")
            raise AudimaxError(f"{cause}. See `audimax capture --list-devices`.") from None
        if (self._channel or 1) > about["max_input_channels"]:
            raise AudimaxError(
                f"{about['name']} has no channel {self._channel}, only {about['max_input_channels']}."
            )
        return about

    def _frames(self, about: dict[str, Any]) -> Iterator[av.AudioFrame]:
        """At the device's own rate, since many can do no other."""
        rate, blocks = int(about["default_samplerate"]), queue.SimpleQueue[np.ndarray]()
        try:
            with self._library.InputStream(
                device=about["index"],
                samplerate=rate,
                channels=self._channel or min(about["max_input_channels"], 2),
                dtype="float32",
                callback=lambda block, *_rest: blocks.put(block.copy()),
            ):
                while True:
                    block = blocks.get(timeout=SILENT_TIMEOUT_S)
                    mono = block[:, self._channel - 1] if self._channel else block.mean(axis=1)
                    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(mono[None]), "flt", "mono")
                    frame.sample_rate = rate
                    yield frame
        except queue.Empty:
            raise AudimaxError(f"{self.name} has stopped delivering sound.") from None
        except self._library.PortAudioError as error:
            raise AudimaxError(f"Cannot record from {self.name}: {error}.") from None


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise AudimaxError(
            "A sound card needs PortAudio. On Debian or Ubuntu: apt install libportaudio2"
        ) from None
    return sounddevice


def _decoded(stream: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    for packet in stream.demux(audio=0):
        with contextlib.suppress(av.InvalidDataError):  # a network loses a packet now and then
            yield from packet.decode()


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[bytes]:
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    for frame in frames:
        yield from (out.to_ndarray().tobytes() for out in resampler.resample(frame))


def _in_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    waiting, size = bytearray(), 2 * CHUNK_SAMPLES
    for piece in pieces:
        waiting += piece
        while len(waiting) >= size:
            yield bytes(waiting[:size])
            del waiting[:size]
    if waiting:
        yield bytes(waiting)


def _paced(chunks: Iterable[bytes], lead_s: float) -> Iterator[bytes]:
    due = time.monotonic() - lead_s
    for chunk in chunks:
        yield chunk
        due += len(chunk) / 2 / SAMPLE_RATE
        time.sleep(max(due - time.monotonic(), 0))
