"""Reads handed-in files in a process of their own, so that no file can stall or crash the server.

The function stands at the top of a module. Its arguments and its result travel as MessagePack and are decoded
by its annotations, which may name whatever msgspec knows, and `Path`, `ZoneInfo` and `range`.
"""

import inspect
import os
import pkgutil
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, get_type_hints
from zoneinfo import ZoneInfo

from msgspec import Struct, msgpack

from app.core.i18n import N_, _
from engine.errors import AudimaxError
from engine.processes import Child, Parent

P = ParamSpec("P")
T = TypeVar("T")

MEGABYTE = 1024 * 1024
LARGEST_FILE_MB = 100
READING_SECONDS = 60
READING_MEMORY_MB = 2_048

DAMAGED = N_("It is damaged, or not the kind of file that its name says.")


class Refusal(Exception):
    """Why a file cannot be read. It is raised in the reading process, and translated where it is shown.

    A value may be another refusal, or a list of them.
    """

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(message)
        self.message, self.values = message, values

    def __str__(self) -> str:
        words = {name: " ".join(map(str, _parts(each))) for name, each in self.values.items()}
        return _(self.message, **words)


class _Cause(Struct):
    """A refusal on its way from the child."""

    message: str
    values: "dict[str, list[_Cause | str]]"

    @classmethod
    def of(cls, refusal: Refusal) -> "_Cause":
        values = {
            name: [cls.of(part) if isinstance(part, Refusal) else str(part) for part in _parts(each)]
            for name, each in refusal.values.items()
        }
        return cls(refusal.message, values)

    def __str__(self) -> str:
        return str(Refusal(self.message, **self.values))


_ANSWERS: msgpack.Decoder[bytes | _Cause] = msgpack.Decoder(bytes | _Cause)


def read_in_subprocess(
    name: str, read: Callable[Concatenate[Path, P], T], path: Path, *args: P.args, **kwargs: P.kwargs
) -> T:
    """`read(path, ...)` in a child process. `name` is what the user calls the file."""
    try:
        return _ask(read, path.resolve(), args, kwargs)
    except Refusal as refusal:
        raise AudimaxError(_("Cannot read %(name)s. %(cause)s", name=name, cause=refusal)) from None


def run_in_subprocess(
    work: Callable[Concatenate[Path, P], T], path: Path, *args: P.args, **kwargs: P.kwargs
) -> T:
    """`work(path, ...)` in a child process, however long it takes. It ends with the calling greenlet."""
    return _run(work, path.resolve(), args, kwargs, None)


def _ask(read: Callable[..., T], path: Path, args: Any, kwargs: Any) -> T:
    size = path.stat().st_size
    if not size:
        raise Refusal(N_("It is empty."))
    if size > LARGEST_FILE_MB * MEGABYTE:
        raise Refusal(N_("It is larger than %(size)s MB."), size=LARGEST_FILE_MB)
    return _run(read, path, args, kwargs, READING_SECONDS)


def _run(work: Callable[..., T], path: Path, args: Any, kwargs: Any, seconds: float | None) -> T:
    given = inspect.signature(work).bind(path, *args, **kwargs).arguments
    arguments = {name: msgpack.encode(value, enc_hook=_to_plain) for name, value in given.items()}
    _decoded(work, arguments)  # in the child, a wrong annotation would look like a damaged file
    # Captions go first. What a parser prints may quote the file, which is not for the log.
    with Child(__name__, _ANSWERS, f"{work.__module__}:{work.__qualname__}", nice=10, quiet=True) as child:
        child.send(arguments)
        try:
            answer = child.receive(seconds)
        except TimeoutError:
            raise Refusal(N_("Reading it takes more than %(seconds)s seconds."), seconds=seconds) from None
    if not isinstance(answer, bytes):
        raise Refusal(answer.message, **answer.values) if answer else Refusal(DAMAGED)
    result: T = _decoded(work, {"return": answer})["return"]
    return result


def main(parent: Parent, function: str) -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (READING_MEMORY_MB * MEGABYTE,) * 2)
    work = pkgutil.resolve_name(function)
    arguments = _decoded(work, next(parent.messages(msgpack.Decoder(dict[str, bytes]))))
    try:
        parent.send(msgpack.encode(work(**arguments), enc_hook=_to_plain))
    except Refusal as refusal:
        parent.send(_Cause.of(refusal))
    except MemoryError:
        parent.send(_Cause(N_("It unpacks to more than the server can hold."), {}))
    except PermissionError:
        parent.send(_Cause(N_("You have no permission to open it."), {}))


def _parts(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _decoded(work: Callable[..., object], encoded: dict[str, bytes]) -> dict[str, Any]:
    kinds = get_type_hints(work)
    return {
        name: msgpack.decode(each, type=kinds[name], dec_hook=_from_plain) for name, each in encoded.items()
    }


def _to_plain(value: object) -> object:
    match value:
        case Path():
            return os.fsencode(value)
        case ZoneInfo():
            return value.key
        case range():
            return value.start, value.stop, value.step
        case float():  # NumPy's
            return float(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent to another process.")


def _from_plain(kind: type, value: Any) -> object:
    if kind is Path:
        return Path(os.fsdecode(value))
    return range(*value) if kind is range else ZoneInfo(value) if kind is ZoneInfo else value
