"""Databases that take no more, and what is left in them of deleted text."""

import resource
import threading
from contextlib import contextmanager

import gevent
import pytest

from app import database
from app.live import scrubbing, signals
from app.live.kept import kept_lines
from app.live.lectures import get_lecture
from app.live.log import LiveLog
from engine.bus import messages as m
from engine.errors import AudimaxError
from tests.web.harness import line


@contextmanager
def no_writes():
    """Every write to a file fails, in the kernel. test_one_machine.py fills a real disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def keeping(campus, ada, course):
    console = ada.console(course)
    assert console.ask("start", keep_text=True, keep_audio=True) == {}
    campus.bus.caption(line(0, "Before."))
    return console


def test_a_lecture_is_paused_ended_purged_and_kept_without_a_disk(campus, course, student, keeping):
    ended = []
    with signals.lecture_ended.connected_to(lambda _live, lecture: ended.append(kept_lines(campus.db, 1))):
        with no_writes():
            keeping.audio(0)
            campus.bus.caption(line(1, "During"), line(1, "A late echo"))
            seen = [each["text"] for each in student.read(course).answer["captions"]]
            answers = [keeping.ask("pause"), keeping.last("order")["capture"], keeping.ask("stop")]
            campus.bus.emit(m.Closed("lecture-1"))
            campus.wait(3600)
            problem = campus.live.storage_problem
        assert (seen, answers) == (["Before.", "During"], [{}, False, {}])
        assert problem.startswith("Nothing can be stored") and not ended
        campus.wait(5)
    assert [[each.text for each in kept] for kept in ended] == [["Before.", "During"]]
    assert get_lecture(campus.db, 1).state == "ended" and campus.live.storage_problem is None
    assert b"Before." not in campus.stored_bytes("live.db*")


def test_staff_can_sign_in_and_are_told(campus, keeping):
    campus.person("admin", "administrator")
    with no_writes():
        campus.bus.caption(line(1, "During."))
        campus.wait(1)
        page = campus.person("admin").get("/staff/operations")
    assert "Nothing can be stored" in page.text


def test_held_lines_are_stored_once_there_is_room(campus, keeping):
    with no_writes():
        campus.bus.caption(line(1, "During."))
        campus.wait(1)
    assert LiveLog(campus.data).last_seq(1) == 1
    campus.wait(1)
    campus.bus.caption(line(2, "After."))
    assert [each.text for each in LiveLog(campus.data).final_lines(1)] == ["Before.", "During.", "After."]


def test_a_withdrawal_stops_the_microphone_without_a_disk(campus, ada, course, keeping):
    with no_writes(), campus.app.app_context():
        campus.bus.caption(line(1, "During."))
        campus.live.withdraw(ada.user.id, course.id, "captions")
    assert keeping.last("order") == {"lecture": None, "capture": False}
    campus.wait(1)
    assert not campus.db.execute(
        "SELECT * FROM consents WHERE purpose = 'captions' AND withdrawn_at IS NULL"
    ).fetchall()
    assert b"Before." not in campus.stored_bytes() and b"During." not in campus.stored_bytes()


def test_a_large_database_is_rewritten_once_no_lecture_runs(campus, console, monkeypatch):
    monkeypatch.setattr(database, "LARGEST_REWRITTEN_AT_ONCE", 0)
    campus.db.execute("PRAGMA secure_delete = off")  # leaves a trace for certain
    campus.db["notes"].insert_all([{"text": "a secret"}, {"text": "other"}])
    campus.db.execute("DELETE FROM notes WHERE text = 'a secret'")
    database.scrub(campus.db)
    campus.wait(1)
    assert campus.live.scrubber.work is None
    console.ask("stop")
    campus.wait(1)
    campus.live.scrubber.work.get()
    assert b"a secret" not in campus.stored_bytes("audimax.db*")
    assert not list(campus.data.glob(f"*{database.OWED}"))


def test_a_form_does_not_wait_for_the_rewrite(campus, ada, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    locked = threading.Event()

    def slowly(connection, _sql, run=scrubbing._run):
        connection.execute("BEGIN IMMEDIATE")
        connection.set_progress_handler(locked.set, 100_000)
        try:
            return run(connection, endless)
        finally:
            connection.rollback()

    monkeypatch.setattr(scrubbing, "_run", slowly)
    (owed := campus.data / f"audimax.db{database.OWED}").touch()
    campus.wait(1)
    while not locked.is_set():
        gevent.sleep(0.01)
    assert ada.post("/teach", title="Made meanwhile", lang="en").status_code == 303
    campus.live.scrubber.work.get()
    assert campus.db["courses"].count == 1 and owed.exists()


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    with database.open_database(tmp_path) as db:
        db["_sqlite_migrations"].insert({"migration_set": "live", "name": "from_the_future"})
    before = (tmp_path / "audimax.db").read_bytes()
    with pytest.raises(AudimaxError, match="newer version"):
        database.open_database(tmp_path)
    assert (tmp_path / "audimax.db").read_bytes() == before
