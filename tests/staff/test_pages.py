"""What the staff's changes do to students, lecturers and halls."""

import io
import re

import gevent

from app.campus import bookings
from app.campus.accounts import users
from engine.bus import messages as m
from tests.archive.lectures import keep
from tests.campus.timetables import HEADER, shown
from tests.support.harness import Socket, line


def test_a_halls_key_is_shown_once_and_can_be_replaced_and_revoked(campus, admin):
    page = admin.post("/staff/halls", name=" Hörsaal  1").location

    def computer():
        key = re.search(r'id="key">(.+?)<', admin.post(f"{page}/key").text)[1]
        assert key not in admin.get(page).text
        assert key.encode() not in campus.stored_bytes()
        return Socket(campus, "/hall", {"key": key, "name": "hall-computer"})

    first = computer()
    assert first.connected
    assert admin.get("/h/hoersaal-1").status_code == 200
    assert ">Connected<" in admin.get("/staff/halls?q=HÖR").text
    second = computer()
    assert (first.connected, second.connected) == (False, True)
    admin.post(f"{page}/revoke")
    assert not second.connected


def test_a_renamed_hall_keeps_its_address(campus, admin):
    hall = campus.hall()
    campus.hall("Aula")
    assert "already" in admin.post(f"/staff/halls/{hall.id}", name="aula").text
    admin.post(f"/staff/halls/{hall.id}", name="Noether Hall")
    assert "Noether Hall" in campus.visitor().get("/h/audimax").text


def test_a_notice_reaches_readers_at_once_and_ends(campus, admin, course, student):
    reader = student.read(course)
    notice = {"text": "<b>No sound</b>", "hall": "", "start": "2027-01-04T09:00"}
    assert "must end after" in admin.post("/staff/notices", **notice, end="2027-01-04T08:00").text
    admin.post("/staff/notices", **notice, end="2027-01-04T11:00")
    assert reader.last("status")["notices"] == ["<b>No sound</b>"]
    assert "&lt;b&gt;No sound" in student.get("/").text
    admin.post("/staff/notices/1/delete")
    assert "notices" not in reader.last("status")


def test_priority_reaches_a_running_lecture_and_only_administrators_see_it(
    campus, admin, ada, course, console
):
    admin.post(f"/staff/courses/{course.id}/priority", priority="on")
    assert campus.bus.sent(m.Configure)[-1].options.priority
    assert course.title in admin.get("/staff/courses?only=priority").text
    overview = campus.person("ana", "analyst").get("/staff").text
    assert course.title in overview
    assert "Priority" not in overview + ada.get(f"/teach/{course.id}").text


def test_lecturers_come_and_go(campus, admin, ada, course, console):
    bob = campus.person("bob")
    admin.post(f"/staff/courses/{course.id}/lecturers", email="BOB@example.edu")
    admin.post(f"/staff/courses/{course.id}/members/{ada.user.id}/remove")
    campus.wait(1)
    assert [each.get(f"/teach/{course.id}").status_code for each in (ada, bob)] == [403, 200]
    assert not console.connected


def test_weeks_are_booked_all_or_none(campus, admin, course):
    campus.hall()
    form = {"hall": "audimax", "start": "10:00", "end": "12:00", "weeks": 2}
    admin.post(f"/staff/courses/{course.id}/bookings", **form, date="2027-03-23")
    assert (
        "is booked for" in admin.post(f"/staff/courses/{course.id}/bookings", **form, date="2027-03-16").text
    )
    booked = [
        shown("", "", each.starts_at, each.ends_at)
        for each in bookings.coming_bookings(campus.db, course.id, 0)
    ]
    assert booked == ["||2027-03-23 10:00-12:00", "||2027-03-30 10:00-12:00"]


def kept_lecture(campus, ada, course):
    console = ada.console(course)
    console.ask("start", keep_text=True, keep_audio=True)
    console.audio(0)
    campus.bus.caption(line(0, "Unforgettable."))
    console.ask("stop")
    campus.bus.emit(m.Closed(campus.bus.stream))
    assert b"Unforgettable" in campus.stored_bytes()


def test_deleting_a_course_leaves_nothing_of_its_lectures(campus, admin, ada, course, student):
    kept_lecture(campus, ada, course)
    reader = student.read(course)
    admin.post(f"/staff/courses/{course.id}/delete")
    assert not reader.connected
    assert b"Unforgettable" not in campus.stored_bytes()
    assert not list(campus.audio.lecture_ids())


def test_deleting_a_person_deletes_what_they_kept(campus, admin, ada, course):
    kept_lecture(campus, ada, course)
    admin.post(f"/staff/people/{ada.user.id}/delete")
    assert not re.search(b"Unforgettable|ada@example", campus.stored_bytes())
    assert course.title in admin.get("/staff/courses?only=unstaffed").text


def test_a_deletion_that_was_interrupted_is_finished_at_the_next_start(campus, ada, course):
    keep(campus.db, course, "Unforgettable")
    campus.db.execute("UPDATE lectures SET keep_text = 0")
    assert b"Unforgettable" in campus.stored_bytes()
    campus.restarted()
    assert b"nforgettable" not in campus.stored_bytes()


def test_captions_get_their_turn_while_a_course_is_deleted(campus, admin, course):
    for _week in range(3):
        keep(campus.db, course, "A line.")
    deleting, seen = gevent.spawn(admin.post, f"/staff/courses/{course.id}/delete"), set()
    while not deleting.ready():
        seen.add(campus.db["kept_lines"].count)
        gevent.sleep(0.0001)
    assert seen >= {2, 1}


def test_the_overview_lists_what_is_still_to_set_up(campus, admin, course):
    def steps():
        return re.findall(r'<li><a href="/staff/[^>]+>(.+?)<', admin.get("/staff").text)

    assert steps() == ["Import a timetable", "Write a privacy notice", "Set up alerts", "Make a backup"]
    campus.book(course, campus.hall())
    admin.post("/staff/texts/privacy", en="We store little.", de="", zh="")
    assert steps() == ["Set up alerts", "Make a backup"]
    assert "Still to set up" not in campus.person("analyst", "analyst").get("/staff").text


def test_the_last_administrator_stays(campus, admin):
    form = {"email": "admin@example.edu", "name": "Renamed", "role": "administrator"}
    assert "only administrator" in admin.post(f"/staff/people/{admin.user.id}", **form).text
    assert "only administrator" in admin.post(f"/staff/people/{admin.user.id}/delete").text
    assert users.get_user(campus.db, admin.user.id).name == "admin"


def test_legal_texts_are_markdown_and_never_html(campus, admin):
    visitor = campus.visitor()
    assert "deleted 15 minutes after" in visitor.get("/privacy").text
    text = "## Wer\n<script>x</script> [a](javascript:x) ![b](https://example.org/b.png)"
    admin.post("/staff/texts/privacy", en="", de=text, zh="")
    page = visitor.get("/privacy").text.partition('class="prose"')[2]
    assert page.startswith(' lang="de"')
    assert "<h2>Wer</h2>" in page
    assert not re.search('<script|<img|href="javascript', page)


def test_long_lists_come_in_pages(campus, admin):
    for number in range(101):
        campus.hall(f"Room {number:03}")
    assert "Room 100" not in admin.get("/staff/halls?q=room").text
    assert "?q=room&amp;page=2" in admin.get("/staff/halls?q=room").text
    assert "Room 100" in admin.get("/staff/halls?q=room&page=2").text


def test_an_import_waits_for_its_confirmation(campus, admin):
    def upload(rows):
        file = io.BytesIO((HEADER + rows).encode()), "<i>.csv"
        return admin.post("/staff/timetable/import", file=file, lang="de", minutes=90)

    admin.get("/interface/de")
    assert "Zeile 2: „bald“ ist kein Datum" in upload("A,H,bald,10,12\n").text
    preview = upload("A,H,2027-01-05,10,12\nB,H,2027-01-05,11,13\n" + "\n" * 1_100_000).text
    token = re.search(r'name="token" value="(.+?)"', preview)[1]
    assert "<i>" not in preview
    assert campus.db["bookings"].count == 0
    assert (
        campus.person("other", "administrator").post("/staff/timetable/confirm", token=token).status_code
        == 400
    )
    day = admin.post("/staff/timetable/confirm", token=token).location
    assert admin.get(day).text.count(">Überschneidung<") == 2
    assert [row["lang"] for row in campus.db["courses"].rows] == ["de", "de"]
    assert admin.post("/staff/timetable/confirm", token=token).status_code == 400


def test_a_long_import_is_planned_in_another_process_and_shown_in_part(campus, admin, monkeypatch):
    monkeypatch.setattr("app.campus.importing.plan.Plan", None)  # a child process has its own
    rows = "".join(f"C{number},H,2027-01-05,10,12\n" for number in range(150))
    file = io.BytesIO((HEADER + rows).encode()), "term.csv"
    preview = admin.post("/staff/timetable/import", file=file, lang="de", minutes=90).text
    assert re.findall(r"\(and (\d+) more\)", preview) == ["145", "49", "50"]
    admin.post("/staff/timetable/confirm", token=re.search(r'name="token" value="(.+?)"', preview)[1])
    assert campus.db["bookings"].count == 150


def test_captions_get_their_turn_while_a_file_arrives(admin, monkeypatch):
    turns = []
    monkeypatch.setattr("app.core.forms.let_captions_pass", lambda: turns.append(1))
    assert (
        "Choose a file" in admin.post("/staff/timetable/import", other=(io.BytesIO(bytes(2**21)), "x")).text
    )
    assert len(turns) >= 32
