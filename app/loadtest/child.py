"""The server under load, as a child process with data of its own."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import psutil

from app.live.reader_processes.messages import CHILD
from app.loadtest.wire import HOST
from engine.bus.messages import Event
from engine.errors import AudimaxError
from engine.processes import framed

SERVER = ("-P", "-m", "app.scripted_server")


class Child:
    def __init__(self, process: asyncio.subprocess.Process, port: int) -> None:
        assert process.stdin
        self.port, self._stdin = port, process.stdin
        self._main = psutil.Process(process.pid)
        self._others = [each for each in self._main.children() if CHILD in each.cmdline()]

    def emit(self, event: Event) -> None:
        self._stdin.write(framed(event))

    def memory(self) -> int:
        return sum(process.memory_info().rss for process in (self._main, *self._others))

    def cpu_seconds(self) -> tuple[float, float]:
        """Of the main process, and of all reader processes."""
        return sum(self._main.cpu_times()[:2]), sum(sum(other.cpu_times()[:2]) for other in self._others)


@contextlib.asynccontextmanager
async def started(program: Sequence[str], data: Path, processes: int) -> AsyncIterator[Child]:
    # An installation's other settings would have this server send mail, or ask for certificates.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("AUDIMAX_") or name.upper() == "AUDIMAX_REDIS_URL"
    }
    options = {"data": data, "host": HOST, "port": 0, "processes": processes, "trusted_proxy": HOST}
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        *program,
        *(word for name, value in options.items() for word in (f"--{name}", str(value))),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        env=environment,
    )
    assert process.stdin and process.stderr
    try:
        port = await _port(process.stderr)
        relay = asyncio.create_task(_relay_trouble(process.stderr))
        yield Child(process, port)
        relay.cancel()
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        process.stdin.close()
        await process.wait()


async def _port(printed: asyncio.StreamReader) -> int:
    last = b""
    async for last in printed:
        if address := re.match(rb"Audimax is at \S+:(\d+)", last):
            return int(address[1])
        if b"not ready" in last:
            raise AudimaxError("The reader processes do not reach Redis at AUDIMAX_REDIS_URL.")
    raise AudimaxError(f"The server did not start: {last.decode().partition(': ')[2]}")


async def _relay_trouble(printed: asyncio.StreamReader) -> None:
    async for line in printed:
        if not line.startswith((b"Create the administrator", b"Ready")):
            sys.stderr.write(line.decode())
