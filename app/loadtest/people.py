"""A hall with its sender and its captions, and the readers in it."""

import asyncio
import functools
import re
import time
from array import array
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urljoin

from msgspec import json

from app.campus.courses import Course
from app.capture.sources import CHUNK_SAMPLES
from app.loadtest.wire import Browser, Socket
from engine.bus import messages as m
from engine.caption import SAMPLE_RATE, Caption, Word

SENTENCE = "The gradient points in the direction in which the loss grows fastest, so we step against it."
WORDS = SENTENCE.split()
UPDATES_A_LINE = 8
EARLIER = 60 * UPDATES_A_LINE
"""Captions before the first reader comes, so that each gets a full page of lines."""
PROGRESS_EVERY = 5
"""Chunks of audio."""
CONNECTIONS_OF_A_BROWSER = 6
SOUND = b"\x00\x10\x00\xf0" * (CHUNK_SAMPLES // 2)


def caption(number: int) -> Caption:
    """Lines grow as spoken ones do. A reader finds the number in `end`."""
    line, update = divmod(number, UPDATES_A_LINE)
    final, start = update == UPDATES_A_LINE - 1, float(line * UPDATES_A_LINE)
    text = " ".join(WORDS[: len(WORDS) * (update + 1) // UPDATES_A_LINE])
    words = tuple(Word(f" {word}", start, number, 0.9) for word in WORDS) if final else ()
    return Caption(
        lang="en", id=line, text=text, stable=len(text), final=final, start=start, end=number, words=words
    )


class Hall:
    def __init__(self, course: Course, emit: Callable[[m.Event], None]) -> None:
        self.course, self._emit = course, emit
        self.due_at: list[float] = []
        """For each caption so far, when the engine was to have it. A late generator counts as delay."""
        self.socket = Socket("/console", self._note)
        self._order: dict[str, Any] = {}
        self._chunks = 0

    async def start(self, lecturer: Browser, csrf: str) -> None:
        await self.socket.connect(lecturer, {"course": self.course.id, "csrf": csrf, "name": "load-test"})
        await self.socket.call("ready")
        await self.socket.call("start")
        self.due_at = [0.0] * EARLIER
        for number in range(UPDATES_A_LINE - 1, EARLIER, UPDATES_A_LINE):
            self._emit(m.Captioned(self._stream, caption(number)))

    def send_audio(self, _due_at: float) -> None:
        offset, self._chunks = self._chunks * CHUNK_SAMPLES, self._chunks + 1
        self.socket.send_audio(self._order["run"], offset, SOUND)
        if self._chunks % PROGRESS_EVERY == 0:
            self._emit(m.Progress(self._stream, offset, max(offset - 3 * SAMPLE_RATE, 0)))

    def send_caption(self, due_at: float) -> None:
        self._emit(m.Captioned(self._stream, caption(len(self.due_at))))
        self.due_at.append(due_at)

    @property
    def _stream(self) -> str:
        return f"lecture-{self._order['lecture']}"

    def _note(self, event: bytes, _read_at: float) -> None:
        name, payload = json.decode(event)
        if name == "order":
            self._order = payload


class Reader:
    def __init__(self, hall: Hall, browser: Browser, delays: "array[float]") -> None:
        self.socket = Socket("/read", self.note)
        self._hall, self._browser, self._delays = hall, browser, delays
        self._newest, self._skipped = EARLIER - 1, 0

    @property
    def lost(self) -> int:
        """One that came after a later one counts too."""
        return self._skipped + len(self._hall.due_at) - 1 - self._newest

    async def follow(self) -> None:
        await self.socket.connect(self._browser, {"course": self._hall.course.id})
        await self.socket.call("follow", self._take_page)

    async def open_page(self, files: Sequence[str]) -> float:
        """From the join link, with an empty cache. Returns the seconds until there is text."""
        began = time.monotonic()
        await self._browser.fetch(f"/j/{self._hall.course.code}")
        shares = (files[turn::CONNECTIONS_OF_A_BROWSER] for turn in range(CONNECTIONS_OF_A_BROWSER))
        await asyncio.gather(*(self._browser.fetch(*share) for share in shares if share))
        await self.follow()
        return time.monotonic() - began

    def _take_page(self, answer: dict[str, Any]) -> None:
        self._newest = max([self._newest, *(int(line["end"]) for line in answer["captions"])])

    def note(self, event: bytes, read_at: float) -> None:
        if (number := _number(event)) is not None and number > self._newest:
            self._skipped += number - self._newest - 1
            self._newest = number
            self._delays.append(read_at - self._hall.due_at[number])


@functools.lru_cache(4096)
def _number(event: bytes) -> int | None:
    name, payload = json.decode(event)
    return int(payload["end"]) if name == "caption" else None


async def files_of_page(browser: Browser, path: str) -> list[str]:
    """Those that the page names, and the modules that they import at once."""
    files = list(
        dict.fromkeys(re.findall(r'(?:src|href)="(/static/[^"]+)"', (await browser.fetch(path)).decode()))
    )
    for file in files:
        for name in re.findall(r'(?:from|import) "(\.[^"]+)"', (await browser.fetch(file)).decode()):
            if urljoin(file, name) not in files:
                files.append(urljoin(file, name))
    return files
