"""Finding the recordings in a file that was made by joining several, byte after byte.

A demuxer reads on through MP3, AAC and MPEG streams. In the formats here it stops after the first part, or
reads the next with the first one's header.
"""

import io
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import BinaryIO

BLOCK = 1 << 20
HEADERS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"RIFF....WAVE",
        rb"FORM....AIF[FC]",
        rb"fLaC[\0\x80]\0\0\x22",
        rb"OggS\0\x02\0{8}",
        rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86\x81\x01",  # Matroska and WebM
        rb"FLV\x01.\0\0\0\x09",
        rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",  # ASF
    )
]
LONGEST_HEADER = 16
SHORTEST_PART = 512
"""Ogg has a header for each track, one after the other."""
MATROSKA_SEGMENT = re.compile(rb"\x18\x53\x80\x67\x01(?!\xff{7})(.{7})", re.DOTALL)
FIRST_MP4_BOXES = (b"ftyp", b"wide", b"mdat")


class Part(io.RawIOBase):
    """A stretch of a file, as a file of its own."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._start, self._size, self._at = file, start, end - start, 0
        self.name = file.name  # its ending helps to tell the format

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def read(self, size: int = -1, /) -> bytes:
        left = self._size - self._at
        data = _read(self._file, self._start + self._at, min(size, left) if size >= 0 else left)
        self._at += len(data)
        return data


def parts(file: BinaryIO) -> Iterator[BinaryIO | Part]:
    """At least one. A pipe cannot be searched, and is taken whole."""
    if not file.seekable():
        return iter([file])
    size = file.seek(0, io.SEEK_END)
    return (Part(file, start, end) for start, end in pairwise(chain([0], _joints(file), [size])))


def is_unfinished(part: BinaryIO | Part) -> bool:
    """Whether it is an MP4 without its whole index, which a recorder writes last."""
    if not part.seekable() or _read(part, 4, 4) not in FIRST_MP4_BOXES:
        return False
    size = part.seek(0, io.SEEK_END)
    # A picture in this format has `meta` instead.
    return not any(kind in (b"moov", b"meta") and end <= size for kind, _, end in _boxes(part))


def _joints(file: BinaryIO) -> Iterator[int]:
    head = _read(file, 0, SHORTEST_PART)
    if head[4:8] in FIRST_MP4_BOXES:
        yield from (start for kind, start, _ in _boxes(file) if kind == b"ftyp" and start)
    elif header := next((each for each in HEADERS if each.match(head)), None):
        # A video is large, so it is not searched as far as it says that it reaches.
        segment = MATROSKA_SEGMENT.search(head)
        at, last = segment.end() + int.from_bytes(segment[1]) if segment else 0, 0
        while block := _read(file, at, BLOCK + LONGEST_HEADER):
            for start in (at + match.start() for match in header.finditer(block)):
                if start - last >= SHORTEST_PART:
                    yield start
                last = start
            at += BLOCK


def _boxes(file: BinaryIO | Part) -> Iterator[tuple[bytes, int, int]]:
    """Kind, start and declared end of an MP4's outermost boxes."""
    start, size = 0, file.seek(0, io.SEEK_END)
    while start < size:
        head = _read(file, start, 16)
        length = int.from_bytes(head[:4])
        length = int.from_bytes(head[8:]) if length == 1 else length or size - start
        if length < 8:
            return
        yield head[4:8], start, start + length
        start += length


def _read(file: BinaryIO | Part, start: int, count: int) -> bytes:
    if count <= 0 or start >= file.seek(0, io.SEEK_END):
        return b""
    file.seek(start)
    return file.read(count)
