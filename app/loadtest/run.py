"""One run, from an empty data folder to its figures."""

import asyncio
import gc
import re
import secrets
import tempfile
import time
from array import array
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from werkzeug.security import generate_password_hash

from app.campus import courses
from app.campus.accounts import users
from app.capture.sources import CHUNK_SAMPLES
from app.core.transport.internals import most_sockets
from app.core.transport.process import open_file_limit, raise_open_file_limit
from app.loadtest import child
from app.loadtest.people import Hall, Reader, files_of_page
from app.loadtest.wire import Browser
from app.operations.data_folder import open_database
from engine.bus.messages import Ready
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError

JOIN_WITHIN_S = 5
AT_ONE_ADDRESS = 1000
CONNECTING_AT_ONCE = 50
STRAGGLERS_S = 10
"""A caption that has not come this long after the end is lost."""
STEP_DUE_S = 120
EMAIL = "lecturer@example.invalid"

Figures = dict[str, float | None]


@dataclass(frozen=True)
class Plan:
    readers: int
    seconds: float
    joiners: int = 0
    halls: int = 1
    rate: float = 2
    processes: int = 1
    program: Sequence[str] = child.SERVER


def measure(plan: Plan) -> Figures:
    raise_open_file_limit()
    if (sockets := plan.readers + plan.joiners + plan.halls) > most_sockets():
        raise AudimaxError(
            f"The test needs {sockets} sockets, and one process may hold {most_sockets()}: "
            f"20,000 at most, and three quarters of its {open_file_limit()} open files (ulimit -Hn)."
        )
    with tempfile.TemporaryDirectory(prefix="audimax-loadtest-") as data:
        try:
            return asyncio.run(_run(plan, Path(data)))
        except (TimeoutError, EOFError, ConnectionError):
            raise AudimaxError("The server stopped answering before all readers had joined.") from None


async def _run(plan: Plan, data: Path) -> Figures:
    password = secrets.token_urlsafe()
    with open_database(data) as db:
        lecturer = users.create_user(db, EMAIL, "Load test", "lecturer", generate_password_hash(password))
        taught = [courses.create_course(db, f"Course {n}", "en", lecturer.id) for n in range(plan.halls)]
    async with child.started(plan.program, data, plan.processes) as server:
        server.emit(Ready("none", "none", ("en",), (), plan.halls))
        campus = Campus(plan, server, [Hall(course, server.emit) for course in taught])
        try:
            async with asyncio.timeout(STEP_DUE_S):
                await campus.start_lectures(password)
            return await campus.measure()
        finally:
            campus.close()


class Campus:
    def __init__(self, plan: Plan, server: child.Child, halls: list[Hall]) -> None:
        self._plan, self._server, self._halls = plan, server, halls
        self._readers: list[Reader] = []
        self._delays = array("d")

    async def start_lectures(self, password: str) -> None:
        lecturer = Browser(self._server.port, _address(0))
        while not await lecturer.finds("/healthz"):
            await asyncio.sleep(0.1)
        form = {"csrf_token": _csrf(await lecturer.fetch("/sign-in")), "email": EMAIL, "password": password}
        csrf = _csrf(await lecturer.fetch("/sign-in", form=form))
        for hall in self._halls:
            await hall.start(lecturer, csrf)

    async def measure(self) -> Figures:
        plan, server = self._plan, self._server
        joined = [Browser(server.port, _address(0)) for _hall in self._halls]
        for browser, hall in zip(joined, self._halls, strict=True):
            await browser.fetch(f"/j/{hall.course.code}")
        files = await files_of_page(joined[0], f"/c/{self._halls[0].course.id}")
        empty = server.memory()
        for first in range(0, plan.readers, CONNECTING_AT_ONCE):
            seated = [self._add_reader(joined) for _ in range(min(CONNECTING_AT_ONCE, plan.readers - first))]
            await asyncio.wait_for(asyncio.gather(*(each.follow() for each in seated)), STEP_DUE_S)

        gc.disable()  # this process's pauses would count as the server's
        began, cpu_before = time.monotonic(), server.cpu_seconds()
        try:
            join_times, *_done = await asyncio.gather(
                self._let_students_join(files),
                self._in_turn(Hall.send_caption, plan.rate),
                self._in_turn(Hall.send_audio, SAMPLE_RATE / CHUNK_SAMPLES),
            )
            cores = np.subtract(server.cpu_seconds(), cpu_before) / (time.monotonic() - began)
            lost = await self._count_lost()
        finally:
            gc.enable()
        return {
            "readers": len(self._readers),
            "captions": len(self._delays),
            "lost": lost,
            **_percentiles("", self._delays),
            **(_percentiles("join_", join_times) if plan.joiners else {}),
            "kb_per_reader": round((server.memory() - empty) / 1000 / len(self._readers), 1),
            "main_cores": round(float(cores[0]), 3),
            **({"reader_cores": round(float(cores[1]), 3)} if plan.processes > 1 else {}),
        }

    def close(self) -> None:
        for reader in self._readers:
            reader.socket.close()
        for hall in self._halls:
            hall.socket.close()

    def _add_reader(self, joined: list[Browser] | None = None) -> Reader:
        """With the cookie of one who has `joined` the same hall, or else with none."""
        number = len(self._readers)
        browser, hall = Browser(self._server.port, _address(number)), number % len(self._halls)
        if joined:
            browser.cookies = joined[hall].cookies
        self._readers.append(Reader(self._halls[hall], browser, self._delays))
        return self._readers[-1]

    async def _in_turn(self, step: Callable[[Hall, float], None], each_second: float) -> None:
        """The halls take turns evenly, as independent ones would."""
        began, count = time.monotonic(), max(round(self._plan.seconds * each_second), 1)
        for turn in range(count * len(self._halls)):
            due_at = began + turn / len(self._halls) / each_second
            if due_at > time.monotonic():
                await asyncio.sleep(due_at - time.monotonic())
            step(self._halls[turn % len(self._halls)], due_at)
        await asyncio.sleep(began + self._plan.seconds - time.monotonic())

    async def _let_students_join(self, files: list[str]) -> list[float]:
        joiners, within_s = self._plan.joiners, min(JOIN_WITHIN_S, self._plan.seconds)
        first_at = time.monotonic() + (self._plan.seconds - within_s) / 2
        joining: list[Awaitable[float]] = []
        for number in range(joiners):
            if (wait_s := first_at + number * within_s / joiners - time.monotonic()) > 0:
                await asyncio.sleep(wait_s)
            joining.append(asyncio.create_task(self._add_reader().open_page(files)))
        return await asyncio.wait_for(asyncio.gather(*joining), STEP_DUE_S)

    async def _count_lost(self) -> int:
        deadline = time.monotonic() + STRAGGLERS_S
        while (lost := sum(reader.lost for reader in self._readers)) and time.monotonic() < deadline:
            await asyncio.sleep(0.2)
        return lost


def _address(reader: int) -> str:
    return f"192.0.2.{reader // AT_ONE_ADDRESS}"  # set aside for examples, and only ever named in a header


def _csrf(page: bytes) -> str:
    return str(re.findall(r'name="csrf_token" value="([^"]+)"', page.decode())[0])


def _percentiles(prefix: str, seconds: Sequence[float]) -> Figures:
    shares = {"p50": 50, "p99": 99, "max": 100}
    return {
        f"{prefix}{name}_ms": round(1000 * float(np.percentile(seconds, share)), 1) if seconds else None
        for name, share in shares.items()
    }
