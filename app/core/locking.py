"""One server uses a data folder at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import AudimaxError


@contextmanager
def server_lock(data: Path) -> Iterator[None]:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(data / "server.lock").acquire(blocking=False)
    except Timeout:
        raise AudimaxError(f"Another server is using {data}: stop it, or pass --data.") from None
    with held:
        yield
