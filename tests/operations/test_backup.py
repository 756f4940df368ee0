"""`audimax backup` and `audimax restore`."""

import sqlite3
import zipfile

import numpy as np
import pytest

from app.campus import bookings, courses, halls
from app.campus.accounts import users
from app.core.locking import server_lock
from app.lectures import consent
from app.lectures.erasure import withdraw
from app.operations.backup import MANIFEST
from engine.audio import read_audio
from tests.editing.editor import SAID, Editor
from tests.slides.lecturing import upload
from tests.support.harness import Campus, line

TONE = (8000 * np.sin(np.arange(16_000) / 5)).astype("<i2").tobytes()


@pytest.fixture
def campus(tmp_path):
    return Campus(tmp_path / "data")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def back_up(audimax, campus, file):
    def run(target=file):
        assert audimax("backup", target, "--data", campus.data) == (0, f"{target}\n", "")

    return run


@pytest.fixture
def restore(audimax, campus, file):
    def run(source=file, data=campus.data):
        campus.db.close()
        status, _out, said = audimax("restore", source, "--data", data)
        assert status == 0, said
        restored = Campus(data, campus.clock)
        restored.said = said
        assert restored.db.execute("PRAGMA foreign_key_check").fetchall() == []
        return restored

    return run


def held(campus, lecturer, course, end=True):
    editor = Editor(campus, lecturer, course, keep_text=True, keep_audio=True)
    for second in range(6):
        editor.console.audio(16_000 * second, TONE)
    if end:
        editor.end()
    return editor


def in_use(campus):
    paths = (path for path in campus.data.rglob("*") if path.is_file() and "replaced-" not in str(path))
    return b"".join(path.read_bytes() for path in paths)


def loudness(campus, editor):
    """Of each of its three lines."""
    campus.audio.wait()
    samples = np.frombuffer(b"".join(read_audio(campus.audio.path(editor.id))), "<i2")
    return [bool(samples[32_000 * each + 12_000 :][:8_000].std() > 1000) for each in range(3)]


def test_a_backup_during_lectures_comes_back_whole_and_ended(
    campus, ada, course, back_up, restore, file, tmp_path
):
    upload(ada, course)
    past = held(campus, ada, course)
    running = held(campus, ada, course, end=False)
    bob = campus.person("bob")
    assert bob.console(campus.course(bob, "Not kept")).ask("start") == {}
    campus.bus.caption(line(0, "Xylophones are not kept."))
    back_up()
    campus.bus.caption(line(1, "The lecture goes on."))
    assert (
        campus.sessions.running(course.id)
        and "The last one was made" in campus.person("root", "administrator").get("/staff/operations").text
    )
    with zipfile.ZipFile(file) as archive:
        assert not any(b"Xylophones" in archive.read(name) for name in archive.namelist())
    assert file.stat().st_mode & 0o077 == 0

    restored = restore(data=tmp_path / "elsewhere")
    student = restored.visitor().join(course)
    for editor in (past, running):
        assert all(said in student.get(f"{editor.page}/lines").text for said in SAID)
        assert loudness(restored, editor) == [True] * 3
    assert "uphill" in student.get("/archive?q=gradient").text
    assert list(restored.sessions.all_running()) == []
    for path in (*campus.data.glob("slides/*/*"), campus.data / "secret_key"):
        assert path.read_bytes() == (restored.data / path.relative_to(campus.data)).read_bytes()
    assert list(restored.data.glob("slides/*/*"))


def test_what_was_taken_back_since_stays_so(campus, ada, course, back_up, restore):
    bob, hall = campus.person("bob"), campus.hall()
    his = campus.course(bob, "Withdrawn")
    cut, deleted, withdrawn = held(campus, ada, course), held(campus, ada, course), held(campus, bob, his)
    courses.add_member(campus.db, course.id, bob.user.id, "assistant")
    back_up()
    assert cut.cut(first=2, last=2).status_code == 200
    assert ada.post(f"{deleted.page}/delete").status_code == 303
    with campus.app.test_request_context():
        campus.call(withdraw, bob.user.id, his.id, "captions")
    campus.db.execute(
        "DELETE FROM course_members WHERE course_id = ? AND user_id = ?", [course.id, bob.user.id]
    )
    users.set_active(campus.db, bob.user, False)
    halls.revoke_key(campus.db, hall.id)
    campus.db["courses"].update(course.id, {"title": "A slip", "code": "RENEWED2"})
    later = campus.course(ada, "Made after the backup")

    restored = restore()
    assert "has stayed so" in restored.said
    assert b"zebrafever" not in in_use(restored).lower() and b"zebrafieber" not in in_use(restored).lower()
    assert loudness(restored, cut) == [True, True, False]
    assert restored.audio.lecture_ids() == {cut.id}
    assert {row[0] for row in restored.db.execute("SELECT lecture_id FROM kept_lines")} == {cut.id}
    assert restored.db["lectures"].count_where("id = ?", [deleted.id]) == 0
    assert restored.db["consents"].count_where("lecture_id = ? AND withdrawn_at IS NULL", [withdrawn.id]) == 0
    assert not restored.db["users"].get(bob.user.id)["active"]
    assert [member.email for member in courses.members(restored.db, course.id)] == [ada.user.email]
    assert not restored.hall_computer(hall).connected
    again = courses.get_course(restored.db, course.id)
    assert (again.title, again.code) == (course.title, "RENEWED2")
    assert restored.course(restored.person("ada")).id > later.id
    [aside] = restored.data.glob("replaced-*")
    assert b"Made after the backup" in (aside / "audimax.db").read_bytes()


def test_a_booking_that_was_held_since_does_not_start_again(campus, ada, back_up, restore):
    course, hall = campus.course(ada, auto_start=True), campus.hall()
    campus.book(course, hall, in_minutes=1)
    ada.post(f"/teach/{course.id}/term")
    back_up()
    campus.hall_computer(hall)
    campus.wait(61)
    assert ada.console(course).ask("stop") == {}
    restored = restore()
    computer = restored.hall_computer(hall)
    restored.wait(1)
    assert not computer.last("order")["capture"]


@pytest.mark.parametrize("elsewhere", [True, False], ids=["into an empty folder", "over the data"])
def test_a_lecture_that_a_restore_ends_uses_its_booking_up(
    campus, ada, back_up, restore, tmp_path, elsewhere
):
    course, hall = campus.course(ada, auto_start=True), campus.hall()
    campus.book(course, hall)
    ada.post(f"/teach/{course.id}/term")
    campus.hall_computer(hall)
    campus.wait(1)
    assert campus.sessions.running(course.id)
    back_up()
    restored = restore(data=tmp_path / "elsewhere") if elsewhere else restore()
    computer = restored.hall_computer(hall)
    restored.wait(1)
    assert not computer.last("order")["capture"]


def test_rights_that_were_taken_back_since_do_not_return(campus, ada, admin, course, back_up, restore):
    bob, cleo, hall = campus.person("bob"), campus.person("cleo"), campus.hall()
    stood_in, moved, handed_on = (campus.book(course, hall, 1440 * day) for day in (1, 2, 3))
    ada.post(f"/teach/bookings/{stood_in}/substitute", email=bob.user.email)
    ada.post(f"/teach/{course.id}", title="Algebra", lang="en", access="code", auto_start="on")
    courses.add_member(campus.db, course.id, cleo.user.id, "lecturer")
    users.link_identity(campus.db, cleo.user, "campus 17", "Cleo")
    old_cookies = dict(ada.http._cookies)
    back_up()
    ada.post(f"/teach/bookings/{stood_in}/substitute", email="")
    ada.post(f"/teach/bookings/{handed_on}/substitute", email=campus.person("newcomer").user.email)
    ada.post(
        f"/teach/bookings/{moved}/move", hall=hall.slug, start="2027-02-01T08:00", end="2027-02-01T09:00"
    )
    ada.post(f"/teach/{course.id}", title="Algebra", lang="en", access="code")
    ada.post("/sign-out")
    admin.post(f"/staff/people/{cleo.user.id}/unlink")
    users.link_identity(campus.db, bob.user, "campus 17", "Bob")
    courses.add_member(campus.db, course.id, cleo.user.id, "assistant")
    now = [bookings.get_booking(campus.db, each) for each in (stood_in, moved)]

    restored = restore()
    assert bookings.coming_bookings(restored.db, course.id, 0) == now and now[0].substitute_id is None
    assert [users.get_user(restored.db, each.user.id).oidc_identity for each in (bob, cleo)] == [
        "campus 17",
        None,
    ]
    assert courses.member_role(restored.db, course.id, cleo.user.id) == "assistant"
    assert not consent.starts_automatically(restored.db, ada.user.id, course.id)
    returning = restored.visitor()
    returning.http._cookies = old_cookies
    assert returning.get("/teach").location.startswith("/sign-in")


def test_a_later_backup_after_an_earlier_one_brings_back_its_lectures_but_no_deleted_one(
    campus, ada, course, back_up, restore, audimax, tmp_path
):
    back_up(monday := tmp_path / "monday.zip")
    stays, deleted = held(campus, ada, course), held(campus, ada, course)
    back_up()
    ada.post(f"{deleted.page}/delete")
    campus.db.close()
    assert audimax("restore", monday, "--data", campus.data)[0] == 0
    assert [row["id"] for row in restore().db["lectures"].rows] == [stays.id]


def test_another_campus_s_data_deletes_nothing(campus, ada, course, back_up, restore, tmp_path):
    editor = held(campus, ada, course)
    back_up()
    other = Campus(tmp_path / "other")
    other.person("somebody")
    other.db.close()
    restored = restore(data=other.data)
    assert SAID[0] in restored.person("ada").get(f"{editor.page}/lines").text and "is back" in restored.said


def rewritten(file, change):
    with zipfile.ZipFile(file) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (entries | change(entries)).items():
            archive.writestr(name, content)


def from_the_future(path):
    with sqlite3.connect(path) as db:
        db.execute(
            "INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES ('live', 'later', '')"
        )
    db.close()
    return path.read_bytes()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut short", "damaged"),
        ("flipped", "damaged"),
        ("newer format", "newer version"),
        ("newer backup", "newer version"),
        ("newer data", "newer version"),
        ("damaged data", "into an empty folder"),
    ],
)
def test_a_restore_that_is_refused_changes_nothing(
    campus, ada, back_up, audimax, file, tmp_path, fault, cause
):
    back_up()
    campus.db.close()
    database, whole = campus.data / "audimax.db", file.read_bytes()

    def newer(entries):
        (copy := tmp_path / "copy.db").write_bytes(entries["audimax.db"])
        return {"audimax.db": from_the_future(copy)}

    {
        "cut short": lambda: file.write_bytes(whole[: len(whole) // 2]),
        "flipped": lambda: file.write_bytes(whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]),
        "newer format": lambda: rewritten(
            file, lambda e: {MANIFEST: e[MANIFEST].replace(b'"format":1', b'"format":2')}
        ),
        "newer backup": lambda: rewritten(file, newer),
        "newer data": lambda: from_the_future(database),
        "damaged data": lambda: database.write_bytes(b"no database" * 1000),
    }[fault]()
    before = database.read_bytes()
    status, _out, said = audimax("restore", file, "--data", campus.data)
    assert status == 1 and cause in said and said.count("\n") == 1
    assert database.read_bytes() == before
    assert not [*campus.data.glob("replaced-*"), *campus.data.glob(".restoring")]


def test_only_known_files_are_unpacked(campus, back_up, restore, file, tmp_path):
    back_up()
    rewritten(
        file, lambda _entries: dict.fromkeys(["../outside", "audio/../../outside", "live.db"], b"planted")
    )
    restore()
    assert not any(
        b"planted" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path != file
    )


def test_what_stands_in_the_way_is_named(campus, audimax, back_up, file, tmp_path):
    assert "There is no data" in audimax("backup", file, "--data", tmp_path / "mistyped")[2]
    assert not (tmp_path / "mistyped").exists()
    assert "is no backup" in audimax("backup", campus.data / "audimax.db", "--data", campus.data)[2]
    assert "no folder" in audimax("backup", tmp_path / "a/b.zip", "--data", campus.data)[2]
    back_up()
    back_up()
    with server_lock(campus.data):
        assert "stop it" in audimax("restore", file, "--data", campus.data)[2]
    named = audimax("backup", tmp_path, "--data", campus.data)[1].strip()
    assert list(map(str, tmp_path.glob("audimax-2*.zip"))) == [named]
