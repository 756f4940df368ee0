"""What to keep and what to send, as docs/live-protocol.md lays down. No socket, thread or clock."""

from collections import deque
from collections.abc import Callable

from msgspec import Struct

from engine.caption import SAMPLE_RATE

MOST_KEPT = 10 * 60 * SAMPLE_RATE


class Order(Struct, frozen=True):
    lecture: int | None = None
    capture: bool = False
    take: int = 0
    run: str = ""
    offset: int = 0
    next: int = 0


class Chunk(Struct, frozen=True):
    offset: int
    pcm: bytes

    @property
    def end(self) -> int:
        return self.offset + len(self.pcm) // 2


class Outbox:
    def __init__(self, send: Callable[[dict[str, object]], None]) -> None:
        self.order = Order()
        self.in_touch = False
        """Whether the order came over the present connection."""
        self.chunks: deque[Chunk] = deque()
        self._send, self._next = send, 0

    def obey(self, order: Order) -> None:
        if order.lecture != self.order.lecture:
            self.chunks.clear()
        elif order.take != self.order.take and self.order.capture:
            # Paused while this computer was out of touch: what is unsent may be private.
            self.chunks = deque(chunk for chunk in self.chunks if chunk.end <= order.offset)
        if (order.lecture, order.take) != (self.order.lecture, self.order.take):
            self._next = order.next
        self.order, self.in_touch = order, True
        for chunk in self.chunks if order.capture else ():
            if chunk.end > order.offset:
                self._transmit(chunk)

    def push(self, pcm: bytes) -> None:
        if self.order.capture:
            self.chunks.append(chunk := Chunk(self._next, pcm))
            self._next = chunk.end
            self.settle(self.order.lecture, self._next - MOST_KEPT)
            if self.in_touch:
                self._transmit(chunk)

    def skip(self, seconds: float) -> None:
        """The source was away. The server marks the gap, so that readers know something is missing."""
        self._next += int(seconds * SAMPLE_RATE)

    def settle(self, lecture: int | None, offset: int) -> None:
        while lecture == self.order.lecture and self.chunks and self.chunks[0].end <= offset:
            self.chunks.popleft()

    def _transmit(self, chunk: Chunk) -> None:
        self._send({"run": self.order.run, "offset": chunk.offset, "pcm": chunk.pcm})
