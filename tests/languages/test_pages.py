"""What readers and staff are told about the languages, with the test in the engine's place."""

import pytest
from msgspec.structs import replace
from pydantic import ValidationError

from app.campus import courses
from app.core.settings import Settings
from engine.bus import messages as m
from tests.archive.lectures import keep, path, translate_all
from tests.support.harness import READY, Campus

ROUTES = (
    m.RouteInfo("en", "de", ("opus",), stand_in=("t5-small",), fetched=20, weak=True),
    m.RouteInfo("en", "ar", ("opus",), fetched=40),
    m.RouteInfo("en", "fr", ("opus",)),
)


def test_readers_and_staff_see_what_is_weak_and_what_is_on_its_way(campus, course, student, console, admin):
    reader = student.read(course, lang="ar")
    campus.bus.emit(replace(READY, routes=ROUTES, first=False))
    assert (reader.last("status")["weak"], reader.last("status")["awaited"]) == (["de"], {"ar": 40})
    page = admin.get("/languages").text
    assert "Being fetched 40%" in page and "Until it is here, t5-small translates." in page
    assert page.count(">Rough<") == 1


def test_the_archive_and_its_documents_say_what_wrote_them(campus, course, student):
    campus.bus.emit(replace(READY, routes=ROUTES))
    lecture = keep(campus.db, course, "Python is a language.")
    assert "Deutsch (rough)" in student.get(path(lecture)).text
    assert student.get(path(lecture, "/lines?lang=ar")).json["fetched"] == 40
    student.get(path(lecture, "/lines?lang=de"))
    translate_all(campus)
    spoken, german, arabic = (
        student.get(path(lecture, f"/download?lang={lang}")).text for lang in ("", "de", "ar")
    )
    assert "automatic transcript" in spoken
    assert "machine translation into German · its meaning is often wrong" in german and "wrong" not in arabic
    assert "\n\u200f[0:00] ar: Python" in arabic
    assert 'lang="ar" dir="rtl"' in student.get(path(lecture, "/download?lang=ar&format=html")).text


def test_a_request_counts_once_for_each_browser(campus, course, student, admin):
    address = f"/c/{course.id}/language-request"
    for browser, lang in ((student, "ta"), (student, "Tamil"), (campus.visitor().join(course), "ta-IN")):
        assert "not who" in browser.post(address, lang=lang).json["message"]
    assert student.post(address, lang="<b>").status_code == 400
    assert [student.post(address, lang=lang).status_code for lang in ("am", "sw", "yo", "zu", "ku")][-2:] == [
        200,
        400,
    ]
    assert '<th scope="row">Tamil</th><td class="number">2</td>' in admin.get("/languages").text


def test_the_campuss_pairs_are_fetched_at_the_start_and_when_they_change(tmp_path):
    campus = Campus(tmp_path, reading_languages="Chinese")
    assert campus.bus.sent(m.Prefetch) == []
    courses.create_course(campus.db, "Analysis", "de")
    for _minute in range(3):
        campus.wait(60)
    [wanted] = campus.bus.sent(m.Prefetch)
    assert wanted.pairs == (("de", "en"), ("de", "zh"), ("en", "de"), ("en", "zh"))
    campus.bus.emit(READY)
    campus.wait(3600)
    assert campus.bus.sent(m.Prefetch) == [wanted] * 3
    with pytest.raises(ValidationError, match="Unknown language"):
        Settings(reading_languages="zh,elvish")
