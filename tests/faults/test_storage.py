"""Databases that take no more, and what is left in them of deleted text."""

import resource
import sqlite3
from contextlib import contextmanager

import pytest

from app.campus import halls
from app.core.deferred_writes import DeferredWrites
from app.core.events import listen
from app.lectures.erasure import withdraw
from app.lectures.events import LectureEnded
from app.lectures.log import LiveLog
from app.lectures.records import get_lecture
from app.lectures.transcript import kept_lines
from app.operations.data_folder import open_database
from engine.bus import messages as m
from engine.errors import AudimaxError
from tests.support.harness import line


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
    campus.call(listen, LectureEnded, lambda _event: ended.append(kept_lines(campus.db, 1)))
    with no_writes():
        keeping.audio(0)
        campus.bus.caption(line(1, "During"), line(1, "A late echo"))
        seen = [each["text"] for each in student.read(course).answer["captions"]]
        answers = [keeping.ask("pause"), keeping.last("order")["capture"], keeping.ask("stop")]
        campus.bus.emit(m.Closed("lecture-1"))
        campus.wait(3600)
        problem = campus.service(DeferredWrites).problem
    assert (seen, answers) == (["Before.", "During"], [{}, False, {}])
    assert problem.startswith("Nothing can be stored") and not ended
    campus.wait(5)
    assert [[each.text for each in kept] for kept in ended] == [["Before.", "During"]]
    assert get_lecture(campus.db, 1).state == "ended" and campus.service(DeferredWrites).problem is None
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
    assert [each.text for each in LiveLog(campus.data).final_lines(1)] == [
        "Before.",
        "During.",
        "After.",
    ]


def test_a_withdrawal_stops_the_microphone_without_a_disk(campus, ada, course, keeping):
    with no_writes():
        campus.bus.caption(line(1, "During."))
        campus.call(withdraw, ada.user.id, course.id, "captions")
    assert keeping.last("order") == {"lecture": None, "capture": False}
    campus.wait(1)
    assert not campus.db.execute(
        "SELECT * FROM consents WHERE purpose = 'captions' AND withdrawn_at IS NULL"
    ).fetchall()
    assert b"Before." not in campus.stored_bytes() and b"During." not in campus.stored_bytes()


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    with open_database(tmp_path) as db:
        db["_sqlite_migrations"].insert({"migration_set": "live", "name": "from_the_future"})
    before = (tmp_path / "audimax.db").read_bytes()
    with pytest.raises(AudimaxError, match="newer version"):
        open_database(tmp_path)
    assert (tmp_path / "audimax.db").read_bytes() == before


def test_a_transaction_that_reads_first_is_not_overtaken_by_another_writer(campus):
    other = open_database(campus.data)
    other.execute("PRAGMA busy_timeout = 0")
    with campus.db.atomic():
        assert campus.db["halls"].count == 0
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            halls.create_hall(other, "Other")
        campus.hall()
    assert other["halls"].count == 1
