"""`audimax loadtest` at a small size. Its targets are for benchmarks/scale.py."""

import json
import os
import resource
import subprocess
import sys
from array import array

from msgspec import json as fast_json

from app.loadtest.people import EARLIER, Hall, Reader, caption
from tests.support.servers import ROOT


def loadtest(options, open_files, **environment):
    return subprocess.run(
        [sys.executable, "-m", "app", "loadtest", *options.split()],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, open_files),
    )


def test_every_reader_gets_two_captions_a_second_and_no_data_is_left(tmp_path):
    options = "--readers 100 --seconds 2 --halls 2 --joiners 4 --json"
    done = loadtest(options, (64, 4096), AUDIMAX_DATA=str(tmp_path / "data"), TMPDIR=str(tmp_path))
    assert done.stderr == ""
    figures = json.loads(done.stdout)
    assert (figures["readers"], figures["lost"]) == (104, 0)
    assert 400 <= figures["captions"] <= 416
    assert 0 < figures["p50_ms"] <= figures["p99_ms"] and figures["join_p50_ms"] > 0
    assert list(tmp_path.iterdir()) == []


def test_too_few_open_files_are_named():
    done = loadtest("--readers 5000 --json", (1024, 1024))
    assert (done.returncode, done.stdout) == (1, "")
    assert "1024 open files (ulimit -Hn)" in done.stderr and len(done.stderr.splitlines()) == 1


def test_a_caption_that_is_skipped_late_or_missing_at_the_end_is_lost():
    hall, delays = Hall(None, None), array("d")
    hall.due_at = [0.0] * (EARLIER + 6)
    reader = Reader(hall, None, delays)
    for number in (0, 2, 1, 2, 4):
        reader.note(fast_json.encode(["caption", caption(EARLIER + number)]), 0.5)
    assert (reader.lost, list(delays)) == (3, [0.5] * 3)
