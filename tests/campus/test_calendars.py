import pytest

from tests.campus.timetables import calendar

NAMED = "UID:1 SUMMARY:A LOCATION:H"
FIRST = f"{NAMED} DTSTART;TZID=Europe/Berlin:20270316T101500 DTEND;TZID=Europe/Berlin:20270316T114500"
WEEKLY = f"{FIRST} RRULE:FREQ=WEEKLY;COUNT=4"
OUTLOOK_ZONE = """BEGIN:VTIMEZONE TZID:Customized_Time_Zone
    BEGIN:STANDARD DTSTART:16011028T030000 RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
    TZOFFSETFROM:+0200 TZOFFSETTO:+0100 END:STANDARD
    BEGIN:DAYLIGHT DTSTART:16010325T020000 RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
    TZOFFSETFROM:+0100 TZOFFSETTO:+0200 END:DAYLIGHT END:VTIMEZONE"""


def on(*days, hours="10:15-11:45"):
    return [f"A|H|2027-{day} {hours}" for day in days]


@pytest.mark.parametrize(
    "zone",
    [
        ";TZID=Europe/Berlin",
        ";TZID=W._Europe_Standard_Time",
        ';TZID="(UTC+01:00)_Amsterdam,_Berlin,_Bern,_Rome,_Stockholm,_Vienna"',
        ";TZID=Customized_Time_Zone",
        "",
    ],
)
def test_a_series_keeps_its_hour_across_the_change_to_summer_time(importer, zone):
    event = WEEKLY.replace(";TZID=Europe/Berlin", zone)
    assert importer.read(calendar(event, head=OUTLOOK_ZONE)) == on("03-16", "03-23", "03-30", "04-06")


def test_another_continent_changes_on_its_own_day(importer):
    event = WEEKLY.replace("Europe/Berlin", '"(UTC-05:00)_Eastern_Time_(US_&_Canada)"')
    assert importer.read(calendar(event)) == [
        *on("03-16", "03-23", hours="15:15-16:45"),
        *on("03-30", "04-06", hours="16:15-17:45"),
    ]


@pytest.mark.parametrize(
    "exception",
    [
        "EXDATE;TZID=Europe/Berlin:20270323T101500,20270330T101500",
        "EXDATE:20270323T091500Z EXDATE:20270330T081500Z",
        "EXDATE;VALUE=DATE:20270323,20270330",
        "EXDATE:20270323T101500,20270330T101500",
    ],
)
def test_exceptions(importer, exception):
    assert importer.read(calendar(f"{WEEKLY} {exception}")) == on("03-16", "04-06")


@pytest.mark.parametrize("until", ["20270330", "20270330T081500Z", "20270330T101500"])
def test_the_last_day_counts(importer, until):
    assert importer.read(calendar(f"{FIRST} RRULE:FREQ=WEEKLY;UNTIL={until}")) == on(
        "03-16", "03-23", "03-30"
    )


def test_moved_cancelled_and_added_occurrences(importer):
    moved = "UID:1 RECURRENCE-ID:20270323T091500Z DTSTART:20270324T130000Z DURATION:PT1H LOCATION:Aula"
    cancelled = "UID:1 RECURRENCE-ID;TZID=Europe/Berlin:20270330T101500 STATUS:CANCELLED"
    master = f"{WEEKLY} RDATE;TZID=Europe/Berlin:20270409T101500"
    assert importer.read(calendar(moved, master, cancelled)) == [
        *on("03-16"),
        "A|Aula|2027-03-24 14:00-15:00",
        *on("04-06", "04-09"),
    ]


def test_a_change_for_this_and_all_future_lectures(importer):
    later = (
        f"{NAMED} RECURRENCE-ID;RANGE=THISANDFUTURE:20270323T091500Z DTSTART:20270323T130000Z DURATION:PT1H"
    )
    assert importer.read(calendar(WEEKLY, later)) == [
        *on("03-16"),
        *on("03-23", "03-30", "04-06", hours="14:00-15:00"),
    ]


def test_the_latest_version_of_an_event_counts(importer):
    assert importer.read(calendar(FIRST.replace("0316", "0317") + " SEQUENCE:2", FIRST)) == on("03-17")


def test_what_is_assumed_or_left_out_is_stated(importer):
    endless = f"{NAMED} DTSTART:20270105T090000Z RRULE:FREQ=WEEKLY"
    reading = importer.reading(calendar(endless, "UID:2 SUMMARY:Holiday DTSTART;VALUE=DATE:20270106"))
    assert [entry.ends_at - entry.starts_at for entry in reading.entries] == [90 * 60] * 53
    assert reading.notes() == [
        "Events with no end last 90 minutes: “A”.",
        "Series without an end are imported for one year ahead: “A”.",
        "Events that take a whole day or longer are left out: “Holiday”.",
    ]
    assert len(importer.read(calendar(f"{FIRST} RRULE:FREQ=DAILY;COUNT=99999999"))) == 5 * 365 + 1


def test_spaces_at_the_ends_of_lines(importer):
    assert importer.read(calendar(FIRST).replace("\r\n", "  \n")) == on("03-16")


def test_a_line_folded_inside_a_character(importer):
    content = (
        calendar(FIRST.replace("SUMMARY:A", "SUMMARY:Ö\\,_x")).encode().replace(b"\xc3\x96", b"\xc3\r\n \x96")
    )
    assert importer.read(content) == ["Ö, x|H|2027-03-16 10:15-11:45"]


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (FIRST.replace("Europe/Berlin", "Mars/Olympus"), "time zone Mars/Olympus is unknown"),
        (FIRST.replace("0316T1015", "0231T1015"), "DTSTART cannot be read"),
        (FIRST.replace("T1145", "T0945"), "ends before it starts"),
        (FIRST.replace("LOCATION:H", ""), "hall is missing"),
        (NAMED, "exactly one DTSTART"),
        (f"{FIRST} RRULE:FREQ=SECONDLY", "more often than hourly"),
        (f"{FIRST} RRULE:FREQ=DAILY;INTERVAL=0", "RRULE cannot be read"),
        (f"{FIRST} RRULE:FREQ=OFTEN", "RRULE cannot be read"),
        (f"{FIRST} RRULE:COUNT=3", "RRULE cannot be read"),
        (f"{FIRST} EXDATE:soon", "EXDATE cannot be read"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_bad_event_is_named(importer, event, cause):
    refusal = importer.refusal(calendar(event))
    assert "Event “A”: " in refusal
    assert cause in refusal


def test_a_download_that_broke_off_is_refused(importer):
    assert "breaks off" in importer.refusal(calendar(FIRST, WEEKLY)[:-40])
