"""WCAG 2.2 AA, as far as axe can tell, on every page of students and lecturers."""

import time

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.campus import bookings, halls
from engine.bus import messages as m
from engine.caption import Word
from tests.support.browsing import LAPTOP
from tests.support.harness import line

RULES = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}
NARROWEST = {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def course(server):
    course, now = server.own_course("Einführung in die Wahrscheinlichkeitstheorie"), int(time.time())
    with server.database() as db:
        hall = halls.create_hall(db, "Audimax")
        for start in (now, now + 86_400):
            bookings.create_booking(db, course.id, hall.id, start, start + 5400)
    console = server.console(course)
    console.call("start", {"keep_text": True}, "/console")
    server.caption("lecture-1", line(0, "Kept."), line(1, "", mark="lost"))
    server.emit(m.Closed("lecture-1"))
    console.call("stop", {}, "/console")
    stream = server.start_lecture(course)
    server.caption(
        stream, line(0, "Doubtful.", words=(Word("Doubtful.", 0, 1, 0.1),)), line(1, "", mark="unclear")
    )
    server.caption(
        stream,
        line(2, "Half said", final=False, stable=4),
        line(2, "Halb so", final=False, stable=4, lang="de", source="en"),
    )
    return course


def check(page):
    violations = Axe().run(page, options=RULES).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


@pytest.mark.parametrize(
    ("viewport", "scheme", "locale"),
    [(LAPTOP, "light", "en"), (NARROWEST, "dark", "de")],
    ids=["laptop", "phone"],
)
def test_every_page(visit, server, course, viewport, scheme, locale):
    page = visit(None, viewport, color_scheme=scheme, locale=locale)
    for path in ("/join?code=x", "/missing", "/h/audimax", "/h/audimax/poster", "/week", "/sign-in"):
        page.goto(server.url + path)
        check(page)
    for view in ("projector", "overlay", "reader"):
        page.goto(f"{server.url}/j/{course.code}?view={view}&lang=de")
        expect(page.locator(".tentative").first).to_be_visible()
        check(page)
    page.click("#open-settings")
    check(page)
    page.select_option("[name=theme]", "contrast")
    page.keyboard.press("Escape")
    check(page)
    page.evaluate("localStorage.clear()")
    server.sign_in(page, server.lecturer_of(course))
    teach, read = f"/teach/{course.id}", f"/c/{course.id}/lectures"
    for path in (
        "/",
        read,
        f"{read}/1",
        "/teach",
        teach,
        f"{teach}/code",
        "/teach/consent",
        "/teach/bookings/2",
    ):
        page.goto(server.url + path)
        check(page)
    page.goto(f"{server.url}{teach}/console")
    expect(page.locator("#pause")).to_be_visible()
    check(page)
    idle = server.course("Topology", server.lecturer_of(course))
    page.goto(f"{server.url}/teach/{idle.id}/console")
    expect(page.locator("#start")).to_be_visible()
    check(page)
