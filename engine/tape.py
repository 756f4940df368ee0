"""The recent audio of a lecture, held in memory to be heard a second time."""

from dataclasses import dataclass, field


@dataclass
class Tape:
    """Offsets count samples from the start of the lecture."""

    start: int
    pcm: bytearray = field(default_factory=bytearray)

    @property
    def end(self) -> int:
        return self.start + len(self.pcm) // 2

    def add(self, offset: int, pcm: bytes) -> None:
        """A gap becomes silence, and what it has already is ignored."""
        self.pcm += bytes(2 * max(0, offset - self.end))
        self.pcm += pcm[2 * (self.end - offset) :]

    def drop_before(self, offset: int) -> None:
        del self.pcm[: 2 * max(0, offset - self.start)]
        self.start = max(self.start, offset)

    def between(self, start: int, end: int) -> bytes:
        return bytes(self.pcm[2 * max(0, start - self.start) : 2 * max(0, end - self.start)])
