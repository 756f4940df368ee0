"""Audio as it arrives: put in order, gated, and queued until Whisper has time for it."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from engine.speech.voice import FRAME, Break, Frame, VoiceGate
from engine.speech.window import FRAME_S

SHORTEST_MARKED_GAP = 4_000  # samples


@dataclass(frozen=True)
class Lost:
    start: int
    end: int


@dataclass(frozen=True)
class Switch:
    lang: str


Item = Frame | Break | Lost | Switch


class Backlog:
    """`Lost` and `Switch` always follow a `Break`."""

    def __init__(self, offset: int) -> None:
        self.received = offset
        self._gate = VoiceGate(offset)
        self._items: deque[tuple[float, Item]] = deque()

    def __bool__(self) -> bool:
        return bool(self._items)

    @property
    def seconds(self) -> float:
        return len(self._items) * FRAME_S

    @property
    def first(self) -> Item | None:
        return self._items[0][1] if self._items else None

    @property
    def first_offset(self) -> int:
        """Where the audio begins that has been neither taken nor found silent."""
        offsets = (item.offset for _, item in self._items if isinstance(item, Frame))
        return next(offsets, self._gate.undecided_from)

    def waited_s(self, now: float) -> float:
        return now - self._items[0][0] if self._items else 0.0

    def due(self, step_s: float) -> bool:
        """There is a step of new speech, or all that will come for now."""
        return bool(self._items) and (self.seconds >= step_s or not self._gate.speaking)

    def feed(self, offset: int, pcm: bytes, now: float) -> None:
        if offset > self.received:
            self.flush(now)
            if offset - self.received >= SHORTEST_MARKED_GAP:
                self._add([Lost(self.received, offset)], now)
            self.received, self._gate = offset, VoiceGate(offset)
        fresh = pcm[2 * (self.received - offset) : len(pcm) // 2 * 2]
        self.received += len(fresh) // 2
        self._add(self._gate.feed(fresh), now)

    def flush(self, now: float) -> None:
        self._add(self._gate.finish(), now)
        self._gate = VoiceGate(self.received)

    def switch(self, lang: str, now: float) -> None:
        self.flush(now)
        self._add([Switch(lang)], now)

    def take(self) -> Item:
        return self._items.popleft()[1]

    def give_up(self, keep_s: float, now: float) -> None:
        """Replace all but the newest audio by a note that it was lost."""
        dropped = [self.take() for _ in range(len(self._items) - int(keep_s / FRAME_S))]
        frames = [item for item in dropped if isinstance(item, Frame)]
        head: list[Item] = [Break()]
        if frames:
            head.append(Lost(frames[0].offset, frames[-1].offset + FRAME))
        head += [item for item in dropped if isinstance(item, Switch)]
        self._items = deque((now, item) for item in [*head, *(item for _, item in self._items)])

    def _add(self, items: Iterable[Item], now: float) -> None:
        self._items.extend((now, item) for item in items)
