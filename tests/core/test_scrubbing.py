"""Stale copies of deleted rows in a database that is too large to be rewritten at once."""

import random
import re
import sqlite3
import threading

import pytest

from app.core import database, scrubbing
from app.core.files.subprocesses import run_in_subprocess
from app.lectures import erasure
from app.lectures.events import Cut
from app.lectures.records import get_lecture
from app.lectures.transcript import replace_lines
from tests.archive.lectures import keep
from tests.support.harness import line


def secrets_in(content):
    return set(map(int, re.findall(rb"secret(\d+)x", content)))


def test_a_cut_leaves_no_copy_although_a_lecture_runs_and_forms_are_sent(
    campus, ada, course, console, monkeypatch
):
    monkeypatch.setattr(database, "LARGEST_REWRITTEN_AT_ONCE", 0)
    chance, ids = random.Random(1), range(1500)
    keep(campus.db, course, *(f"secret{id}x " * chance.randrange(1, 9) for id in ids))
    for id in chance.sample(ids, 500):  # moves rows between pages
        replace_lines(campus.db, 2, [line(id, f"secret{id}x w{id} " * chance.randrange(1, 30))], "machine")
    cut = [id for id in ids if id % 100 < 70]
    for first in ids[::100]:
        campus.call(erasure.cut, get_lecture(campus.db, 2), Cut(2, first, first + 69, 0, 0, 0))
    assert secrets_in(campus.stored_bytes("audimax.db*")) & set(cut), "or this test proves nothing"

    for _second in range(scrubbing.EVERY_S):
        ada.post("/teach", title="Made meanwhile", lang="en")
        campus.wait(1)
    assert secrets_in(campus.stored_bytes("audimax.db*")) == set(ids) - set(cut)
    assert not list(campus.data.glob(f"*{database.OWED}"))
    # The server's connection must not write the pages back as it had them in its cache.
    replace_lines(campus.db, 2, [line(id, "anew") for id in ids], "machine")
    assert secrets_in(campus.stored_bytes("audimax.db*")).isdisjoint(cut)
    assert campus.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("seed", range(2))
def test_wiping_beside_a_writer_harms_no_row(tmp_path, seed):
    path, chance, expected = tmp_path / "busy.db", random.Random(seed), {}
    db = database.open_file(path, [])
    db.execute("CREATE TABLE notes (key TEXT PRIMARY KEY, text TEXT)")

    def write(count):
        with db.atomic():
            for key in (str(chance.randrange(3000)) for _ in range(count)):
                expected[key] = "".join(chance.choices("\x02\x05\n\ra", k=chance.choice([9, 90, 900, 9000])))
                db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [key, expected[key]])

    write(3000)
    wiping = threading.Thread(target=run_in_subprocess, args=(scrubbing.wipe_gaps, path))
    wiping.start()
    while wiping.is_alive():
        write(3)
        wiping.join(0.005)
    db.close()
    again = sqlite3.connect(path)
    assert again.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert dict(again.execute("SELECT * FROM notes")) == expected
