"""Functions that run in a child process."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import psutil
import pytest
from flask import Flask
from msgspec import ValidationError

from app.core.files.subprocesses import DAMAGED, Refusal, read_in_subprocess, run_in_subprocess
from engine.errors import AudimaxError
from tests.support.servers import ROOT, until


@pytest.fixture
def file(tmp_path):
    path = tmp_path / os.fsdecode(b"not UTF-8 \xff.txt")
    path.write_text("Private words.")
    return path


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def chatter(path: Path) -> str:
    print(path.read_text(), flush=True)
    print(path.read_text(), file=sys.stderr, flush=True)
    libc = ctypes.CDLL(None)
    libc.puts(path.read_bytes())
    libc.fflush(None)
    return path.read_text() + sys.stdin.read()


def test_what_a_parser_prints_reaches_neither_its_answer_nor_the_log(file, capfd):
    assert read_in_subprocess("a.txt", chatter, file) == "Private words."
    assert capfd.readouterr() == ("", "")


class Seen(NamedTuple):
    path: Path
    zone: ZoneInfo
    pages: range
    names: set[str]


def see(path: Path, zone: ZoneInfo, pages: range = range(1), *, names: set[str]) -> list[Seen]:
    return [Seen(path, zone, pages, names)]


def test_arguments_and_results_keep_their_types(file):
    zone = ZoneInfo("Europe/Berlin")
    [seen] = run_in_subprocess(see, file, zone, range(3, 9), names={"Ada"})
    assert seen == Seen(file, zone, range(3, 9), {"Ada"}) and seen.pages == range(3, 9)
    assert run_in_subprocess(see, file, zone, names=set())[0].pages == range(1)


def test_a_wrong_annotation_is_not_blamed_on_the_file(file):
    with pytest.raises(ValidationError, match="Expected `str`"):
        run_in_subprocess(see, file, ZoneInfo("UTC"), names={1})


def refuse(path: Path) -> None:
    causes = [Refusal("It is empty."), Refusal("It is larger than %(size)s MB.", size=7), OSError("Odd.")]
    raise Refusal("Cannot read %(name)s. %(cause)s", name="100%", cause=causes)


def test_a_refusal_and_those_in_it_are_translated_where_they_are_shown(file):
    with pytest.raises(Refusal) as refused:
        run_in_subprocess(refuse, file)
    assert str(refused.value) == "Cannot read 100%. It is empty. It is larger than 7 MB. Odd."
    with Flask(__name__).test_request_context(headers={"Accept-Language": "de"}):
        assert "leer" in str(refused.value) and "7 MB" in str(refused.value)


def crash(path: Path) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def swell(path: Path) -> int:
    return len(bytearray(3 << 30))


@pytest.mark.parametrize(("read", "cause"), [(crash, DAMAGED), (swell, "more than the server can hold")])
def test_a_parser_that_fails_leaves_a_cause_and_nothing_else(file, read, cause):
    process = psutil.Process()
    children, descriptors = set(process.children()), process.num_fds()
    with pytest.raises(AudimaxError, match=cause):
        read_in_subprocess("a.txt", read, file)
    assert set(process.children()) <= children
    until(lambda: process.num_fds() <= descriptors)


def linger(path: Path) -> None:
    path.with_name("pid").write_text(str(os.getpid()))
    time.sleep(600)


@pytest.mark.parametrize("ends", ["the greenlet", "the server"])
def test_work_ends_with_whoever_asked_for_it(file, ends):
    code = f"""
from gevent import monkey; monkey.patch_all()
import gevent
from {__name__} import *
work = gevent.spawn(run_in_subprocess, linger, Path(sys.argv[1]))
gevent.socket.wait_read(0)
work.kill()
time.sleep(600)"""
    with subprocess.Popen([sys.executable, "-c", code, file], cwd=ROOT, stdin=subprocess.PIPE) as server:
        try:
            noted = file.with_name("pid")
            child = psutil.Process(int(until(lambda: noted.exists() and noted.read_text(), 60)))
            assert child.nice() > psutil.Process().nice()
            server.kill() if ends == "the server" else server.stdin.close()
            until(lambda: has_ended(child))
        finally:
            server.kill()
