"""Importing again updates, never duplicates, and leaves alone what the file does not cover."""

import contextlib
import itertools
import json
import sqlite3
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.campus import bookings, courses, halls
from app.campus.importing import plan, steps
from app.core.database import another_connection
from tests.campus.timetables import HEADER, Importer, calendar

TERM = HEADER + "".join(
    f"Algebra,H1,2027-01-{day},10:00,12:00\nBotany,H2,2027-01-{day},14:00,16:00\n" for day in (11, 18, 25)
)
SERIES = (
    "UID:1 SUMMARY:A LOCATION:H DTSTART:20270111T090000Z DURATION:PT2H RRULE:FREQ=WEEKLY;BYDAY=MO,TH;COUNT=4"
)


def test_the_same_lectures_change_nothing_under_another_name_or_format(importer):
    importer.take(TERM)
    before = importer.booked()
    assert importer.take(TERM.lower().replace(",", ";"), "copy").counts == {"unchanged": 6}
    one = calendar("UID:9 SUMMARY:Algebra LOCATION:H1 DTSTART:20270111T090000Z DURATION:PT2H")
    assert importer.take(one, "one.ics").counts == {"unchanged": 1}
    assert importer.booked() == before


@pytest.mark.parametrize("name", ["timetable", "timetable-v2"])
@pytest.mark.parametrize(
    "changed",
    [
        "H1,2027-01-18,10:00,11:30",
        "H1,2027-01-18,08:00,09:30",
        "H3,2027-01-18,10:00,12:00",
        "H2,2027-01-21,08:00,10:00",
    ],
)
def test_a_changed_row_moves_its_booking(importer, name, changed):
    importer.take(TERM)
    before = importer.booked()
    assert importer.take(TERM.replace("H1,2027-01-18,10:00,12:00", changed), name).counts == {
        "unchanged": 5,
        "changed": 1,
    }
    assert importer.booked() == before | {3: "Algebra|{}|{} {}-{}".format(*changed.split(","))}


def test_a_removed_row_is_cancelled_and_can_come_back(importer):
    importer.take(TERM)
    before = importer.booked()
    assert (
        importer.take(TERM.replace("Botany,H2,2027-01-25,14:00,16:00\n", ""), "v2").counts["cancelled"] == 1
    )
    assert len(importer.booked()) == 5
    importer.take(TERM)
    assert importer.booked() == before


def test_a_short_list_of_corrections_leaves_the_rest(importer):
    importer.take(TERM)
    assert importer.take(HEADER + "Algebra,H1,2027-01-18,08:00,10:00\n", "corrections").counts == {
        "changed": 1
    }
    assert len(importer.booked()) == 6


def test_other_faculties_halls_and_terms_do_not_disturb_each_other(importer):
    importer.take(TERM, "export.csv")
    importer.take(HEADER + "Chemistry,H1,2027-01-11,08:00,10:00\n", "export.csv")
    importer.take(TERM.replace("2027-01", "2027-05"), "export.csv")
    for hall, day in (("H4", 12), ("H5", 14)):
        importer.take(f"title,date,start\nDrama,2027-01-{day},10:00\n", "export.csv", hall=hall)
    assert len(importer.booked()) == 15


def test_what_was_changed_by_hand_stays(importer):
    importer.take(TERM)
    first = bookings.get_booking(importer.db, 1)
    bookings.move_booking(importer.db, first, first.hall_id, first.starts_at + 86400, first.ends_at + 86400)
    bookings.cancel_booking(importer.db, 2)
    importer.db["courses"].update(first.course_id, {"title": "Algebra I"})
    halls.rename_hall(importer.db, halls.get_hall(importer.db, first.hall_id), "Noether Hall")
    before = importer.booked()
    assert importer.take(TERM).counts == {"kept": 2, "unchanged": 4}
    assert importer.take(TERM.replace("H1,2027-01-11", "H1,2027-01-12")).counts == {"kept": 1, "unchanged": 5}
    assert importer.booked() == before


def test_a_calendars_uid_follows_a_series_through_its_changes(importer):
    importer.take(calendar(SERIES))
    assert importer.take(calendar(SERIES.replace("T09", "T13").replace(":H", ":G")), "other").counts == {
        "changed": 4
    }
    only_thursday = (
        "UID:1 SUMMARY:A LOCATION:G RECURRENCE-ID:20270114T130000Z DTSTART:20270301T130000Z DURATION:PT1H"
    )
    assert importer.take(calendar(only_thursday), "update").counts == {"changed": 1}
    assert importer.booked()[2] == "A|G|2027-03-01 14:00-15:00"
    importer.take(calendar(SERIES + " EXDATE:20270118T090000Z"))
    assert list(importer.booked().values()) == [f"A|H|2027-01-{day} 10:00-12:00" for day in (11, 14, 21)]
    assert importer.take(calendar("UID:1", head="METHOD:CANCEL"), "cancel").counts == {"cancelled": 3}


def test_a_single_event_may_move_far_and_be_cancelled(importer):
    event = "UID:1 SUMMARY:A LOCATION:H DTSTART:20270111T090000Z"
    importer.take(calendar(event))
    importer.take(calendar(event.replace("0111", "0311")), "moved")
    assert importer.booked() == {1: "A|H|2027-03-11 10:00-11:30"}
    importer.take(calendar(event + " STATUS:CANCELLED"), "cancelled")
    assert importer.booked() == {}


def test_an_overflow_halls_calendar_adds_to_the_first(importer):
    importer.take(calendar(SERIES))
    importer.take(calendar(SERIES.replace("UID:1", "UID:2").replace(":H", ":G")))
    assert len(importer.booked()) == 8


def test_namesakes_of_different_lecturers_stay_apart(importer):
    rows = "title,hall,date,start,lecturer\n"
    rows += "Seminar,H1,2027-01-11,10,Ada <ada@example.edu>\nSeminar,H2,2027-01-11,10,bob@example.edu\n"
    assert "ada@example.edu, bob@example.edu" in importer.take(rows, preview=True).notes()[2]
    importer.take(rows)
    assert [[m.email for m in courses.members(importer.db, each)] for each in (1, 2)] == [
        ["ada@example.edu"],
        ["bob@example.edu"],
    ]
    importer.db.execute("DELETE FROM course_members WHERE course_id = 1")
    assert importer.take(rows).counts == {"unchanged": 2}
    assert courses.members(importer.db, 1) == []
    importer.take(rows.replace("bob@", "eve@"))
    assert [m.email for m in courses.members(importer.db, 2)] == ["bob@example.edu"]
    assert bookings.get_booking(importer.db, 2).course_id == 3


def test_a_preview_shows_clashes_and_changes_nothing(importer):
    importer.take(TERM)
    before = list(importer.db.conn.iterdump())
    rows = "X,h1,2027-01-11,11:00,13:00\nY,H1,2027-01-18,12:00,14:00\nZ,H9,2027-01-11,11:00,13:00\n"
    preview = importer.take(HEADER + rows, "other", preview=True)
    assert [(one.title, other.title) for one, other in preview.clashes] == [("Algebra", "X")]
    assert list(importer.db.conn.iterdump()) == before


def test_a_failure_while_writing_leaves_nothing(importer, monkeypatch):
    monkeypatch.setattr(plan, "_UPSERT", "not SQL")
    with pytest.raises(sqlite3.OperationalError):
        importer.take(TERM)
    assert importer.db["halls"].count == importer.db["courses"].count == 0


class Killed(Exception):
    pass


@pytest.fixture
def pauses(importer, monkeypatch):
    """Each step of an import is a transaction of its own. The list's functions run between them, in turn."""
    between = []
    monkeypatch.setattr(steps, "STEP_S", 0)
    monkeypatch.setattr(
        steps, "time", Mock(monotonic=lambda: 0, sleep=lambda _s: between and between.pop(0)())
    )
    importer.db.execute("PRAGMA busy_timeout = 0")
    return between


REVISED = "title,hall,date,start,end,lecturer\n" + "".join(
    f"{row},o'hara@example.edu\n"
    for row in (*TERM.replace("12:00", "11:30").splitlines()[2:], "Zoology,H9,2027-01-12,10:00,12:00")
)


def rows_of(importer):
    return {table: list(importer.db[table].rows) for table in steps.TABLES}


def test_others_write_between_the_steps_of_an_import(importer, pauses):
    pauses += [lambda: importer.db.execute("INSERT INTO site_texts VALUES (random(), '', '')")] * 100
    importer.take(TERM)
    assert importer.db["site_texts"].count > len(importer.booked()) == 6
    assert not steps.is_unfinished(importer.db)


def test_an_import_that_fails_after_any_step_leaves_nothing(importer, pauses):
    importer.take(TERM)
    before = rows_of(importer)
    for done in itertools.count():
        pauses[:] = [*[Mock()] * done, Mock(side_effect=Killed)]
        with contextlib.suppress(Killed):
            counts = importer.take(REVISED).counts
            break
        assert rows_of(importer) == before
    assert done > 10 and counts.keys() >= {"new", "changed", "cancelled"}


@pytest.mark.parametrize("finder", ["server", "list", "import"])
def test_a_killed_import_is_undone_but_not_what_others_did(campus, importer, pauses, audimax, finder):
    importer.take(TERM)
    importer.db.execute("UPDATE halls SET key_hash = name, imported_as = NULL")
    before, pauses[:] = importer.booked(), [*[Mock()] * 10, Mock(side_effect=Killed)]
    with pytest.raises(Killed), another_connection(importer.folder / "audimax.db") as db:
        plan.Plan(db, importer.reading(REVISED), "timetable").apply("en")
    assert importer.booked() != before
    importer.db.execute("UPDATE halls SET key_hash = NULL")
    if finder == "server":
        campus.wait(5)
    elif finder == "list":
        audimax("timetable", "list")
    else:
        importer.take(TERM, preview=True)
    assert importer.booked() == before
    assert importer.db["users"].count == importer.db["halls"].count_where("key_hash NOT NULL") == 0


ROWS = st.sets(
    st.tuples(st.sampled_from("AB"), st.sampled_from("GH"), st.integers(10, 20), st.integers(10, 12)),
    min_size=1,
    max_size=6,
)


@settings(max_examples=25)
@given(ROWS, ROWS)
def test_after_any_import_each_row_is_booked_once(tmp_path_factory, first, second):
    importer = Importer(tmp_path_factory.mktemp("data"))
    for rows in (first, second):
        content = HEADER + "".join("{},{},2027-01-{},{}:00,13:00\n".format(*row) for row in sorted(rows))
        importer.take(content)
        booked = list(importer.booked().values())
        assert [booked.count(each) for each in importer.read(content)] == [1] * len(rows)
    assert importer.take(content).counts == {"unchanged": len(second)}


def test_the_commands(audimax, tmp_path):
    file = tmp_path / "plan.csv"
    file.write_text(
        "title,date,start\nA,2027-03-27,10:00\nB,2027-03-28,23:00\nC,2027-03-28,23:30\nD,2027-03-29,0:00\n"
    )
    status, _out, said = audimax("timetable", "import", file, "--hall", "Aula")
    assert status == 0
    assert "Clash: 2027-03-28 23:00-00:30, Aula, B overlaps" in said
    assert "90 minutes" in said
    listing = "timetable", "list", "--from", "2027-03-27", "--until", "2027-03-28", "--json"
    listed = json.loads(audimax(*listing)[1])
    assert listed[0] == {
        "title": "A",
        "hall": "Aula",
        "start": "2027-03-27T10:00:00+01:00",
        "end": "2027-03-27T11:30:00+01:00",
    }
    assert [each["start"] for each in listed[1:]] == [
        "2027-03-28T23:00:00+02:00",
        "2027-03-28T23:30:00+02:00",
    ]

    file.write_text("title,date,start\nE,2027-03-27,8:00\nF,soon,9:00\n")
    cause = "Error: Cannot read plan.csv. Nothing was imported. Row 3: “soon” is not a date or time.\n"
    assert audimax("timetable", "import", file, "--hall", "Aula") == (1, "", cause)
    assert json.loads(audimax(*listing)[1]) == listed


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"PK\x03\x04 and no more", "damaged"), (b"\x89PNG\0\0\0\1", "kind of file")],
)
def test_what_is_no_timetable_is_refused(audimax, tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    status, _out, said = audimax("timetable", "import", tmp_path / "file")
    assert status == 1
    assert cause in said
