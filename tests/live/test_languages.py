"""What the pages make of speech that changes its language."""

from playwright.sync_api import expect

from app.campus.courses import get_course
from engine.bus import messages as m
from tests.support.consoles import Console
from tests.support.harness import line
from tests.support.servers import until


def hears(campus, lang):
    campus.bus.emit(m.LanguageHeard(campus.bus.stream, lang))


def options(campus):
    return campus.bus.sent(m.Open | m.Configure)[-1].options


def save(person, course, *others):
    form = {"title": course.title, "lang": "en", "access": "code", "other_langs": list(others)}
    return person.post(f"/teach/{course.id}", **form)


def test_readers_and_translations_follow_and_the_lecture_keeps_its_language(
    campus, ada, course, student, console
):
    save(ada, course, "German", "")
    assert (options(campus).lang, options(campus).expected) == ("en", ("de", "en"))
    reader = student.read(course, lang="en")
    hears(campus, "de")
    assert (options(campus).lang, options(campus).targets) == ("de", ("en",))
    assert reader.last("status")["lang"] == "de" and not console.last("state")["running"]["unexpected"]
    assert campus.db["lectures"].get(1)["lang"] == "en"
    console.ask("language", lang="en")
    assert options(campus).lang == reader.last("status")["lang"] == "en"


def test_a_language_that_is_not_expected_is_offered_and_added_once(campus, course, student, console):
    reader = student.read(course)
    hears(campus, "zh")
    assert console.last("state")["running"]["unexpected"] == "zh" and options(campus).lang == "en"
    assert console.ask("add_language", lang="zh") == console.ask("add_language", lang="zh") == {}
    assert options(campus).lang == reader.last("status")["lang"] == "zh"
    assert not console.last("state")["running"]["unexpected"]
    assert get_course(campus.db, course.id).other_langs == "zh"
    assert "Unknown language" in console.ask("add_language", lang="<b>")["error"]


def test_a_course_keeps_and_drops_its_other_languages(campus, ada, course):
    save(ada, course, "zh", "de", "en")
    assert "Also spoken: Chinese" in ada.get(f"/teach/{course.id}").text
    assert "Unknown language" in save(ada, course, "Klingonisch").text
    assert get_course(campus.db, course.id).other_langs == "de zh"
    save(ada, course, "de")
    assert get_course(campus.db, course.id).expected == ("de", "en")


def test_a_download_names_the_language_that_has_no_text(campus, ada, course, student):
    console = ada.console(course)
    console.ask("start", keep_text=True)
    campus.bus.caption(line(0, "Nihao is Chinese."), line(1, "", lang="zh", mark="language"))
    console.ask("stop")
    campus.bus.emit(m.Closed(campus.bus.stream))
    assert "[speech in Chinese]" in student.get(f"/c/{course.id}/lectures/1/download?format=txt").text


def test_one_tap_adds_the_language(visit, server):
    console = Console(server, visit()).start()
    server.emit(m.Captioned(console.stream, line(0, "", lang="zh", mark="language")))
    server.emit(m.LanguageHeard(console.stream, "zh"))
    reader = visit()
    reader.goto(f"{server.url}/j/{console.course.code}")
    expect(reader.locator("#lines")).to_contain_text("[speech in Chinese]")
    expect(console.page.locator("#unexpected")).to_contain_text("seems to be in Chinese")
    console.tap("Add Chinese")
    expect(console.page.locator("#unexpected")).to_be_hidden()
    expect(console.page.get_by_label("Spoken language")).to_have_value("zh")
    until(lambda: server.sent(m.Configure, console.stream)[-1].options.expected == ("en", "zh"))
