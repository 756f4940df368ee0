"""The student's page says what its text is worth, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from msgspec.structs import replace
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.support.browsing import PHONE
from tests.support.harness import READY, line
from tests.support.servers import until

ROUTES = (m.RouteInfo("en", "de", ("t5",), weak=True), m.RouteInfo("en", "fr", ("opus",)))


@pytest.fixture
def lecture(server):
    course = server.own_course()
    stream = server.start_lecture(course)
    server.emit(replace(READY, routes=ROUTES, first=False))
    return stream, f"{server.url}/j/{course.code}"


def test_the_text_says_that_it_is_automatic_and_a_weak_route_that_it_is_rough(visit, lecture):
    page = visit(lecture[1], PHONE)
    expect(page.locator("#automatic")).to_have_text("Automatic transcript. It can contain errors.")
    expect(page.locator("#language option")).to_contain_text(["Deutsch (rough)", "Français"])
    page.select_option("#language", "de")
    expect(page.locator("#automatic")).to_contain_text("its meaning is often wrong")
    page.select_option("#language", "fr")
    expect(page.locator("#automatic")).to_contain_text("Automatic transcript and translation.")
    expect(page.locator("#not-offered")).to_be_hidden()


def test_the_transcript_stands_in_while_the_translator_is_fetched(visit, server, lecture):
    stream, link = lecture
    server.emit(replace(READY, routes=(m.RouteInfo("en", "ar", ("opus",), fetched=40),), first=False))
    page = visit(f"{link}?lang=ar&show=translation")
    expect(page.locator("#notices")).to_contain_text("fetching the translator for Arabic: 40%")
    server.caption(stream, line(0, "Python is a language."))
    expect(page.locator(".line p:visible")).to_have_text(["Python is a language."])
    server.emit(replace(READY, first=False))
    server.caption(stream, line(0, "Python هي لغة.", lang="ar", source="en"))
    expect(page.locator(".line p:visible")).to_have_text(["Python هي لغة."])
    expect(page.locator("#notices")).to_be_empty()
    page.locator(".line p:visible").click()
    expect(page.locator("#line-menu .quoted")).to_have_attribute("dir", "rtl")


def test_a_student_is_told_once_that_her_language_is_missing_and_can_ask_for_any(visit, server, lecture):
    page = visit(lecture[1], PHONE, locale="ta-IN")
    expect(page.locator("#not-offered")).to_contain_text("no translation into Tamil")
    page.locator("#not-offered").get_by_role("button", name="Ask for it").dblclick()
    expect(page.locator("#not-offered")).to_contain_text("somebody asked, and not who")
    page.reload()
    expect(page.locator("#language")).not_to_have_value("")
    expect(page.locator("#not-offered")).to_be_hidden()

    page.get_by_role("button", name="Settings").click()
    page.get_by_role("button", name="Ask for another language").click()
    page.select_option("#language-request select", "sw")
    assert not page.locator("#language-request option[value=fr]").count()
    page.locator("#language-request").get_by_role("button", name="Ask for it").click()
    expect(page.locator("#language-request [role=status]")).to_contain_text("not who")
    assert Axe().run(page).violations_count == 0
    with server.database() as db:
        assert dict(db.execute("SELECT * FROM language_requests").fetchall()) == {"ta": 1, "sw": 1}


def test_a_revision_above_the_reader_does_not_move_her_place(visit, server, lecture):
    stream, link = lecture
    page = visit(f"{link}?lang=fr&show=translation", PHONE)
    expect(page.locator("#language")).to_have_value("fr")
    for number in range(40):
        server.caption(
            stream, line(number, "Said."), line(number, f"Ligne {number}.", lang="fr", source="en")
        )
    expect(page.locator(".newest")).to_contain_text("Ligne 39.")
    row = page.locator(".line[data-id='20']")
    until(
        lambda: page.locator("#scroller").evaluate("s => s.scrollHeight - s.scrollTop - s.clientHeight < 4")
    )
    row.evaluate("row => row.scrollIntoView({block: 'center'})")
    expect(page.locator("#to-live")).to_be_visible()
    before = row.bounding_box()["y"]
    server.caption(stream, line(10, "Bien plus longue. " * 12, lang="fr", source="en", revision=1))
    expect(page.locator(".line[data-id='10']")).to_contain_text("Bien plus longue.")
    assert abs(row.bounding_box()["y"] - before) < 1
