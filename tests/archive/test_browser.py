import re
import shutil
import time
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.lectures.transcript import replace_lines
from engine.bus import messages as m
from tests.archive.lectures import answer, keep, path
from tests.live.test_accessibility import NARROWEST, RULES
from tests.support.harness import line
from tests.support.servers import until

AUDIO = Path(__file__).parents[1] / "audio" / "en.opus"
MODULE = "import(document.querySelector('script[type=module]').src)"
REFRESH = f"void {MODULE}.then(page => page.lecture.refresh())"


@pytest.fixture
def course(server):
    return server.own_course()


@pytest.fixture
def lecture(server, course):
    with server.database() as db:
        kept = keep(db, course, *(f"Sentence <i>{id}</i>." for id in range(40)), at=time.time(), keep_audio=1)
    shutil.copy(AUDIO, server.data / "audio" / f"{kept.id}.opus")
    return kept


@pytest.fixture
def page(server, visit, course, lecture):
    server.commands.clear()
    opened = visit(f"{server.url}/j/{course.code}?lecture={lecture.id}")
    expect(opened.locator(".line")).to_have_count(40)
    return opened


def translate(server, jobs):
    for _job in range(jobs):
        [job] = until(lambda: server.sent(m.Translate))
        server.commands.remove(job)
        server.emit(answer(job))


def test_a_click_seeks_and_the_mark_follows_the_audio(server, page, lecture):
    page.get_by_text("Sentence <i>2</i>.").click()
    expect(page.locator(".current")).to_have_attribute("data-id", "2")
    expect(page.locator(".current")).to_have_attribute("data-id", "3")
    assert 6 <= page.evaluate("player.currentTime") < 12

    # A cut takes the file away for a moment, then puts another in its place.
    (file := server.data / "audio" / f"{lecture.id}.opus").unlink()
    page.evaluate(REFRESH)
    page.wait_for_function("() => player.hidden && player.paused")
    shutil.copy(AUDIO, file)
    page.evaluate("() => { player.onplaying = () => (window.resumedAt ??= [player.currentTime]) }")
    page.evaluate(REFRESH)
    assert page.wait_for_function("() => window.resumedAt").json_value()[0] >= 6


def test_a_search_leads_to_the_sentence_in_its_language(server, page, lecture):
    page.select_option("#language", "de")
    translate(server, 4)
    expect(page.locator(".translated[lang=de]")).to_have_count(40)
    page.goto(f"{server.url}/archive?q=de+33")
    page.locator(".found li a").click()
    expect(page.locator(".linked")).to_contain_text("de: Sentence <i>33</i>.")
    page.wait_for_function("() => player.currentTime > 0 && !player.seeking && player.readyState")
    page.wait_for_timeout(700)  # the audio ends before this sentence, and must not pull the page back
    expect(page.locator(".linked")).to_be_in_viewport()
    page.locator("[data-id='3'] time a").click()
    expect(page).to_have_url(server.url + path(lecture, "?lang=de&show=both#l3"))
    page.wait_for_function("() => player.readyState && player.currentTime === 6 && player.paused")


def test_an_open_page_follows_corrections_cuts_and_deletion(server, visit, page, course, lecture):
    with server.database() as db:
        replace_lines(db, lecture.id, [line(0, ""), line(1, "Mended.")], "person")
    expect(page.locator(".line .spoken").first).to_have_text("Mended.")
    lecturer = visit()
    server.sign_in(lecturer, server.lecturer_of(course))
    lecturer.goto(server.url + path(lecture))
    for label in ("Rename or delete", "Delete the lecture", "Delete for good"):
        lecturer.get_by_text(label, exact=True).first.click()
    expect(lecturer.get_by_text("No lecture of this course has been kept.")).to_be_visible()
    page.evaluate(REFRESH)
    expect(page.get_by_text("This lecture is not in the archive")).to_be_visible()


def test_a_download_waits_for_its_translation_and_takes_the_notes(server, page):
    page.evaluate(
        MODULE
        + """.then(({ lecture }) =>
        lecture.addEventListener('download', ({ detail }) => detail.notes.push(
            { id: 1, note: '要复习' })))"""
    )
    page.click("#open-download")
    page.select_option("#download [name=format]", "txt")
    page.select_option("#download [name=lang]", "fr")
    with page.expect_download() as started:
        page.click("#download .primary")
        expect(page.locator("#download-status")).to_contain_text("40 lines are left to translate.")
        translate(server, 4)
    text = started.value.path().read_text()
    assert text.count("fr: Sentence") == 40 and "My note: 要复习" in text
    assert re.fullmatch(r"Analysis_[\d_-]+\.fr\.txt", started.value.suggested_filename)
    page.click("#open-download")
    page.select_option("#download [name=format]", "html")
    page.click("#download .primary")
    expect(page.locator(".printed aside")).to_have_text("My note: 要复习")


def test_the_pages_are_accessible_and_fit_a_phone(server, page, course, lecture):
    page.set_viewport_size(NARROWEST)
    for address in (
        None,
        f"/c/{course.id}/lectures",
        "/archive?q=sentence",
        path(lecture, "/download?format=html"),
    ):
        if address:
            page.goto(server.url + address)
        results = Axe().run(page, options=RULES)
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= NARROWEST["width"], address
