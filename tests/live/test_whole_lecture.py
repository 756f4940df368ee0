"""What joins the features: the ways from one page to the next, before, during and after a lecture."""

import re
import time

import pytest
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.archive.lectures import keep, path
from tests.live.test_reader_page import Lecture, connected
from tests.support.browsing import PHONE
from tests.support.consoles import Console
from tests.support.harness import line
from tests.support.servers import until


def test_a_link_keeps_its_sentence_through_a_wrong_code_and_the_right_one(server, visit):
    course = server.own_course()
    with server.database() as db:
        lecture = keep(db, course, *(f"Sentence {id}." for id in range(40)), at=time.time())
    link = server.url + path(lecture, "?lang=de&show=both#l30")
    page = visit(link)
    page.get_by_label("Course code").fill("AAAA-2222")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No course has this code")
    page.wait_for_load_state()
    page.get_by_label("Course code").fill(course.code)
    page.keyboard.press("Enter")
    expect(page.locator(".linked .spoken")).to_have_text("Sentence 30.")
    expect(page.locator(".linked")).to_be_in_viewport()
    assert page.url == link
    page.goto(server.url)
    page.get_by_role("link", name="Past lectures").click()
    expect(page).to_have_url(f"{server.url}/c/{course.id}/lectures")


@pytest.mark.parametrize(
    ("browser_language", "show", "lang"),
    [
        ("en-GB", "transcript", "en"),
        ("de-AT", "both", "de"),
        ("ar", "both", "ar"),
        ("is", "transcript", "en"),
    ],
)
def test_a_newcomer_gets_a_translation_only_into_a_language_of_their_own(
    server, visit, browser_language, show, lang
):
    page = connected(visit(Lecture(server).link, locale=browser_language))
    expect(page.locator("[name=show]:checked")).to_have_value(show)
    module = "import(document.querySelector('script[type=module]').src)"
    assert page.evaluate(f"{module}.then(page => page.view())") == {"show": show, "lang": lang}


@pytest.mark.parametrize("kept", [True, False])
def test_both_sides_are_told_what_becomes_of_a_lecture(server, visit, kept):
    console = Console(server, visit())
    for name in ("Keep the text", "Keep the audio"):
        console.page.get_by_label(name).set_checked(kept)
    console.start()
    student = visit(f"{server.url}/j/{console.course.code}", PHONE)
    server.caption(console.stream, line(0, "Good morning."))
    expect(student.locator("#tap-hint")).to_be_visible()
    expect(student.locator("#recorded")).to_be_visible(visible=kept)
    console.end()
    until(lambda: server.sent(m.Close, console.stream))
    server.emit(m.Closed(console.stream))
    expect(student.locator("#ended")).to_be_in_viewport()
    expect(student.get_by_text("The text is not kept.")).to_be_visible(visible=not kept)
    expect(student.get_by_role("link", name="Open it in the archive")).to_be_visible(visible=kept)
    expect(student.locator("#recorded")).to_be_hidden()
    if kept:
        for page in (console.page, student):
            page.get_by_role("link", name="Open it in the archive").click()
            expect(page.locator(".archive .spoken")).to_have_text("Good morning.")
    else:
        expect(console.page.get_by_text("Nothing of it is kept.")).to_be_visible()


def test_the_console_counts_the_questions_that_wait(server, visit):
    console = Console(server, visit()).start()
    console.page.select_option("#chat-mode", "open")
    student = visit(f"{server.url}/j/{console.course.code}")
    student.click("#open-chat")
    student.get_by_label("Your message").fill("Why?")
    student.keyboard.press("Enter")
    expect(console.page.locator("#chat-count")).to_have_text("1")
    console.tap("Mark as answered")
    expect(console.page.locator("#chat-count")).to_have_text("0")


def test_each_page_of_a_course_leads_back_to_it(ada, course):
    home = f"/teach/{course.id}"
    pages = set(re.findall(r'class="button" href="([^"]+)"', ada.get(home).text))
    assert len(pages) >= 8
    for page in pages:
        assert f'href="{home}"' in ada.get(page).text, page


def test_a_link_to_a_lecture_that_is_gone_leads_to_the_others(student, course):
    answer = student.get(f"/c/{course.id}/lectures/7")
    assert answer.status_code == 404
    assert "has been deleted" in answer.text and f'href="/c/{course.id}/lectures"' in answer.text


def test_settings_that_could_not_work_are_not_offered(ada, course):
    page = ada.get(f"/teach/{course.id}").text
    assert 'value="public"' in page
    assert 'value="campus"' not in page and "auto_start" not in page
