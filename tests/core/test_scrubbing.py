"""Stale copies of deleted rows in a database that is too large to be rewritten at once."""

import random
import sqlite3
import threading

import pytest

from app.core import database, scrubbing
from app.core.files.subprocesses import run_in_subprocess
from app.lectures import erasure
from app.lectures.events import Cut
from tests.archive.lectures import keep


def leave_a_stale_copy(db, text):
    """As moving rows between pages does now and then. This way is certain."""
    db.execute("PRAGMA secure_delete = off")
    db["notes"].insert_all([{"text": "stays"}, {"text": f"{'padding ' * 9}{text}{' padding' * 9}"}])
    db.execute("DELETE FROM notes WHERE text != 'stays'")
    db.execute("PRAGMA secure_delete = on")


def test_a_cut_leaves_no_copy_although_a_lecture_runs_and_forms_are_sent(campus, ada, course, console):
    lecture = keep(campus.db, course, "It is zebrafever.", *["A long sentence. " * 200] * 700)
    leave_a_stale_copy(campus.db, "zebrafever")
    campus.call(erasure.cut, lecture, Cut(lecture.id, 0, 0, 0, 0, 0))
    assert b"zebrafever" in campus.stored_bytes(), "or this test proves nothing"
    for _second in range(scrubbing.EVERY_S):
        ada.post("/teach", title="Made meanwhile", lang="en")
        campus.wait(1)
    assert b"zebrafever" not in campus.stored_bytes() and not list(campus.data.glob(f"*{database.OWED}"))
    campus.db["notes"].insert({"text": "new"})  # must not write the page back as it was in the cache
    assert b"zebrafever" not in campus.stored_bytes()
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
