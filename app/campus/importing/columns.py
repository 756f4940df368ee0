"""Finds a table's header, and what each column holds."""

import functools
import re
import unicodedata
from typing import Literal

from app.core.files.tables import Row

Column = Literal[
    "title",
    "hall",
    "start",
    "end",
    "minutes",
    "hours",
    "repeat",
    "status",
    "cancelled",
    "whole_day",
    "number",
    "lecturer",
    "lang",
]
Header = dict[Column, list[int]]
"""The places of each kind of column, best name first. Date and time may have a column each."""

_NAMES: dict[Column, str] = {
    "title": """title titel coursetitle coursename lvtitel veranstaltungstitel
        veranstaltungsname kurstitel kursname moduletitle modulename modulname
        lehrveranstaltung veranstaltung vorlesung course lecture kurs subject betreff
        summary module modul fach event class activity lv bezeichnung name 课程名称 课程名 课程
        标题 主题""",
    "hall": """hall lecturehall hörsaal hoersaal room raum saal classroom roomname roomnumber
        roomno raumnr raumnummer location venue ort veranstaltungsort place 教室 上课地点 地点""",
    "start": """date datum startdate startdatum anfangsdatum beginntam firstdate erstertermin
        termin day tag weekday dayofweek wochentag start starts begin begins beginn
        anfang from von starttime startzeit anfangszeit beginntum startsat dtstart time
        zeit uhrzeit datetime dateandtime startdatetime when zeitraum dates period
        uhrzeitvon zeitvon datumvon timefrom datefrom 日期 星期 时间 上课时间 开始 开始时间 开始日期""",
    "end": """end ends ende to bis until finish endtime finishtime endzeit endetum endsat
        dtend enddate enddatum endetam enddatetime lastdate letztertermin uhrzeitbis
        zeitbis datumbis timeto dateto 结束 结束时间 结束日期""",
    "minutes": """duration dauer length minutes minuten durationmin durationminutes dauermin
        dauerminuten 时长""",
    "hours": "hours stunden durationh durationhours dauerh dauerstunden",
    "repeat": """repeat repeats recurrence frequency rhythm rhythmus turnus wiederholung
        intervall 重复""",
    "status": "status 状态",
    "cancelled": "cancelled canceled abgesagt entfällt",
    "whole_day": "alldayevent allday ganztägigesereignis ganztägig",
    "number": """coursecode coursenumber courseno courseid modulecode modulnummer lvnr lvnummer
        veranstaltungsnummer kursnummer 课程号 课程代码""",
    "lecturer": """lectureremail email mail lecturer lecturers instructor teacher dozent dozentin
        dozenten dozierende lehrperson lehrende 教师 任课教师""",
    "lang": "language lang sprache unterrichtssprache 语言",
}


def read_header(row: Row) -> Header | None:
    named = sorted((known, place) for place, cell in enumerate(row) if (known := _column(cell)))
    header: Header = {}
    for (_rank, column), place in named:
        header.setdefault(column, []).append(place)
    return header if {"title", "start"} <= header.keys() else None


@functools.cache
def _ranks() -> dict[str, tuple[int, Column]]:
    return {
        name: (rank, column) for column, names in _NAMES.items() for rank, name in enumerate(names.split())
    }


def _column(cell: str) -> tuple[int, Column] | None:
    """`Start time`, `start_time`, `Beginn (Uhr)` and `Raum / Room` all count."""
    text = unicodedata.normalize("NFKC", cell[:100]).lower()
    spellings = [text, re.sub(r"[(\[].*", "", text), *text.split("/")]
    return next(filter(None, (_ranks().get(re.sub(r"[\W_]", "", each)) for each in spellings)), None)
