"""Timetables as offices save them."""

import io
from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from app.campus.importing.date_parsing import read_when
from app.core.files.subprocesses import Refusal
from tests.campus.timetables import HEADER

RIGHT = ["Ökonomie|Hörsaal 1|2027-01-14 14:15-15:45"]
ROW = "Ökonomie,Hörsaal 1,2027-01-14,14:15,15:45\n"


def workbook(*rows, merge=None, **more_sheets):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merge_cells(merge)
    for name, others in more_sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in others:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ROW,
        (HEADER + ROW).encode("utf-8-sig"),
        (HEADER + ROW).replace(",", "\t").encode("utf-16"),
        ("sep=;\r\n" + (HEADER + ROW).replace(",", ";").replace("\n", "\r\n")).encode("cp1252"),
        "Stundenplan, Winter\n\nDatum;Von;Bis;Veranstaltung;Raum\n"
        ";;;;\nDo, 14.01.27;14.15;15.45 Uhr; Ökonomie ;Hörsaal\xa01\n",
        "日期,时间,课程名称,教室\n2027年1月14日 星期四,下午2:15～3:45,Ökonomie,Hörsaal 1\n",
        '"Subject","Start Date","Start Time","End Date","End Time","All day event","Location"\n'
        '"Ökonomie","1/14/2027","2:15:00 PM","1/14/2027","3:45:00 PM","False","Hörsaal 1"\n'
        '"Holiday","1/15/2027","12:00:00 AM","1/16/2027","12:00:00 AM","True",""\n',
        "COURSE_TITLE,Room,START,END\nÖkonomie,Hörsaal 1,2027-01-14T13:15:00Z,2027-01-14T09:45:00-05:00\n",
        "title,hall,when\nÖkonomie,Hörsaal 1,2027-01-14 14:15-15:45\n",
        "title,hall,date,time,Duration (min)\nÖkonomie,Hörsaal 1,14 Jan 2027,14 c.t.,90\n",
        'title,hall,date,time,Dauer\nÖkonomie,Hörsaal 1,"January 14th, 2027",2:15pm,"1,5 h"\n',
        "title,hall,date,start,end\nÖkonomie,Hörsaal 1,46401,0.59375,0.65625\n",
        HEADER + "Week 2,,,,\n" + ROW + HEADER + "Total,,1,,\n",
        workbook(
            ["Plan"],
            [],
            HEADER.split(","),
            ["Ökonomie", "Hörsaal 1", date(2027, 1, 14), time(14, 15), time(15, 45)],
        ),
        workbook(
            ["Notes"],
            plan=[
                ["title", "hall", "start", "end"],
                ["Ökonomie", "Hörsaal 1", datetime(2027, 1, 14, 14, 14, 59, 999000), timedelta(hours=15.75)],
            ],
            hidden=[HEADER.split(","), ["Old", "A", "2027-01-14", "8:00", "9:00"]],
        ),
    ],
    ids=lambda content: "file",
)
def test_each_way_of_saving_gives_the_same_lecture(importer, content):
    assert importer.read(content) == RIGHT


def test_a_merged_date_holds_for_its_rows_and_a_numbered_room_stays_whole(importer):
    rows = HEADER.split(","), ["A", 101, date(2027, 1, 14), 8, 10], ["B", 101, None, 10, 12]
    assert importer.read(workbook(*rows, merge="C2:C3")) == [
        "A|101|2027-01-14 08:00-10:00",
        "B|101|2027-01-14 10:00-12:00",
    ]
    assert "Row 3: The date is missing." in importer.refusal(workbook(*rows))


def test_day_and_month_are_never_guessed(importer):
    unclear = HEADER + "A,H,01/02/2027,10:00,11:00\n"
    assert "Row 2: “01/02/2027” can be day/month or month/day" in importer.refusal(unclear)
    assert "2027-02-01" in importer.read(unclear, date_order="dmy")[0]
    assert "2027-01-02" in importer.read(unclear, date_order="mdy")[0]
    assert "2027-02-01" in importer.read(unclear + "B,H,22/02/2027,10:00,11:00\n")[0]
    assert "2027-01-02" in importer.read(unclear + "B,H,02/22/2027,10:00,11:00\n")[0]
    assert "2027-02-01" in importer.read(unclear.replace("01/", "Mon 01/"))[0]
    assert "Row 2" in importer.refusal(unclear + "B,H,22/02/2027,10:00,11:00\nC,H,02/23/2027,10:00,11:00\n")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("A,H,31.02.2027,10:00,11:00", "“31.02.2027” is not a date"),
        ("A,H,14.01.,10:00,11:00", "“14.01.” is not a date"),
        ("A,H,2027-01-14,25:00,26:00", "“25:00” is not a date or time"),
        ("A,H,2027-01-14,10.5,12", "“10.5” is not a date or time"),
        ("A,H,2027-01-14,14:00,12:00", "must end after it starts"),
        ("A,H,2027-01-14,,12:00", "time is missing"),
        (",H,2027-01-14,10:00,12:00", "title is missing"),
        ("A,,2027-01-14,10:00,12:00", "hall is missing"),
        ("A,H,Mo 14.01.2027,10:00,12:00", "weekday is not that of 2027-01-14"),
        ("A,H,2027-03-28,02:30,04:00", "clocks change"),
        ("A,H,2027-01-14,10:00,2027-02-11 12:00", "spans several days"),
        ("A,H,14.01.2027 21.01.2027 28.01.2027,10:00,12:00", "is not a date"),
        ("A;H;2027-01-14;10:00;12:00", "date is missing"),
        ('A,H,2027-01-14,10:00,12:00,"a remark\nB,H,2027-01-15,10:00,12:00', "never closed"),
        ("A" * 201 + ",H,2027-01-14,10:00,12:00", "200 characters"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_row_is_named(importer, row, cause):
    refusal = importer.refusal(f"Plan\n{HEADER}{ROW}\n{row}\n")
    assert "Row 5: " in refusal
    assert cause in refusal


def test_what_is_assumed_is_stated(importer):
    content = HEADER + "A,,2027-01-14,23:00,\nB,H,2027-01-15,22:00,0:30\n"
    assert importer.read(content, hall="Aula") == [
        "A|Aula|2027-01-14 23:00-00:30",
        "B|H|2027-01-15 22:00-00:30",
    ]
    assert importer.reading(content, hall="Aula", minutes=45).notes() == [
        "These rows have no end, so they last 45 minutes: 2."
    ]


def test_a_row_may_be_a_series_which_keeps_its_hour_in_summer(importer):
    header = "Titel;Raum;Tag;Zeit;Von;Bis;Rhythmus;Status\n"
    rows = "A;H;Di;10-12;20.03.2027;06.04.2027;;\nB;H;Mi;8-10;24.03.2027;08.04.2027;14-täglich;\n"
    assert importer.read(header + rows + "C;H;Mi;14-16;24.03.2027;;;entfällt\n") == [
        "A|H|2027-03-23 10:00-12:00",
        "B|H|2027-03-24 08:00-10:00",
        "A|H|2027-03-30 10:00-12:00",
        "A|H|2027-04-06 10:00-12:00",
        "B|H|2027-04-07 08:00-10:00",
    ]
    assert len(importer.read(header + "A;H;Di;10-12;05.01.2027;;wöchentlich;\n")) == 53


@given(st.text("0123456789 .:-/,+tzapm年月日janmo", max_size=24))
def test_any_cell_is_read_or_refused(cell):
    try:
        when = read_when(cell, None)
    except Refusal as refusal:
        assert refusal.values["value"] in cell
    else:
        assert len(when.dates) <= 2
        assert len(when.times) <= 2


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%d.%m.%Y",
            "%d.%m.%y",
            "%Y/%m/%d",
            "%a, %d %b %Y",
            "%A %B %d, %Y",
            "%d-%b-%y",
            "%d/%m/%Y",
        ]
    ),
    st.sampled_from(["%H:%M", "%H.%M", "%I:%M %p", "%H:%M Uhr", "%Hh%M", "%H:%M:00"]),
)
def test_any_moment_is_read_back(moment, day, clock):
    when = read_when(moment.strftime(f"{day} {clock}"), "dmy")
    assert (when.dates, when.times) == ((moment.date(),), (time(moment.hour, moment.minute),))
