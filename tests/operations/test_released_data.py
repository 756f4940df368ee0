"""A data folder and a backup that a released version wrote. released/make_format_1.py says what they hold."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from app.campus import courses, halls
from app.operations.data_folder import open_database
from engine.bus import messages as m
from tests.support.harness import Campus, Clock

RELEASED = Path(__file__).with_name("released")
WRITTEN_AT = 1_800_264_963
MOVED = {"users": {"session_token"}, "courses": {"auto_start"}, "chat_messages": {"translations"}}
"""The first two to tables of their own, where the tests below find them. The chat's are made on demand."""


def contents(data):
    with contextlib.closing(sqlite3.connect(data / "audimax.db")) as db:
        db.row_factory = sqlite3.Row
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: list(map(dict, db.execute(f"SELECT * FROM {table}"))) for table in tables}


def files(data):
    paths = (*data.glob("audio/*"), *data.glob("slides/*/*"), data / "secret_key")
    return {path.relative_to(data): path.read_bytes() for path in paths}


@pytest.fixture
def original(tmp_path):
    shutil.unpack_archive(RELEASED / "data-1.zip", tmp_path / "original")
    return tmp_path / "original"


@pytest.fixture(params=["upgraded", "restored", "restored over it"])
def data(request, original, tmp_path, audimax):
    data = tmp_path / "data"
    if request.param != "restored":
        shutil.copytree(original, data)
    if request.param != "upgraded":
        assert audimax("restore", RELEASED / "backup-1.zip", "--data", data)[0] == 0
    return data


def test_every_row_and_file_is_there(original, data, request):
    with open_database(data) as db:
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    after = contents(data)
    if request.node.callspec.id != "upgraded":  # a backup holds its running lecture as ended
        after["lectures"][-1] |= {"state": "live", "ended_at": None, "version": 0}
    for table, rows in contents(original).items():
        for row in rows:
            stays = {name: value for name, value in row.items() if name not in MOVED.get(table, ())}
            assert any(stays.items() <= each.items() for each in after[table]), (table, row)
    assert files(data) == files(original)


def test_people_go_on_as_before(original, data):
    campus = Campus(data, Clock(WRITTEN_AT))
    course, ada = courses.get_course(campus.db, 1), campus.visitor()
    student = campus.visitor().join(course)
    with ada.http.session_transaction() as cookie:
        cookie["_user_id"] = contents(original)["users"][0]["session_token"]
    assert "Jacobi-Matrix" in ada.get("/teach/1/glossary").text
    assert "That was my question." in ada.get("/teach/1/edit/1/lines").text
    assert "Jacobian" in student.get("/archive?q=matrix").text
    assert "zebrafever" not in student.get("/c/1/lectures/1/lines").text
    assert student.get("/c/1/lectures/1/audio.opus").status_code == 200
    assert campus.person("newcomer").user.id == 6  # the deleted account's is not given out again

    if campus.sessions.running(1):
        assert ada.console(course).ask("stop") == {}
        campus.bus.emit(m.Closed(campus.bus.stream))
    assert "still running" in student.get("/c/1/lectures/4/lines").text
    computer = campus.hall_computer(halls.get_hall(campus.db, 1))
    campus.wait(2 * 3600)
    assert computer.last("order")["capture"]
