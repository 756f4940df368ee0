"""Erased text leaves every open page and the browser's storage, in Chromium. A student's own words stay."""

import re

import pytest
from playwright.sync_api import expect

from tests.editing.editor import GERMAN, SAID, german
from tests.editing.hall import READER_STATE, press
from tests.support.harness import line
from tests.support.servers import Relay, ScriptedServer, until

WITHDRAW = "/teach/consent/{course}/captions/withdraw"
DELETE = "/c/{course}/lectures/{id}/delete"
CUT = "/teach/{course}/edit/{id}/cut"
DELETED = "[The lecture’s text has been deleted.]"
SPOKEN = re.compile("|".join(SAID + GERMAN))
HELD = """[document.body?.textContent, window.documentPictureInPicture?.window?.document.body.textContent,
           JSON.stringify(localStorage)].join()"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A lecture leaves its live log as soon as it has ended."""
    running = ScriptedServer(tmp_path_factory.mktemp("data"), "--log_minutes", "0")
    yield running
    running.stop()


def wait_until_gone(*pages):
    until(lambda: not any(SPOKEN.search(page.evaluate(HELD)) for page in pages), 30)


def take_note(page, line_id=2):
    page.locator("#lines").get_by_text(SAID[line_id]).click()
    press(page, "Add a note")
    page.keyboard.type("Mine")


def in_new_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


def archive(hall, student):
    hall.end()
    until(lambda: not student.evaluate(READER_STATE + ".then(({ feed }) => feed.status.lecture)"))


@pytest.mark.parametrize("how", ["withdrawn", "expired"])
def test_the_text_leaves_every_open_page(hall, visit, how):
    hall = hall(keep_audio=True)
    url, course = hall.server.url, hall.course
    student, editor = hall.student(), hall.editor()
    student.evaluate("speechSynthesis.cancel = () => (window.silenced = true); 0")
    press(student, "Floating window")
    take_note(student)
    hall.server.caption(hall.stream, line(3, SAID[0]), german(3, GERMAN[0]))
    expect(student.locator("#announcements")).to_have_text(GERMAN[0])
    others = [
        in_new_tab(student, f"{url}/notes"),
        visit(f"{url}/j/{course.code}?view=projector"),
        visit(f"{url}/api/v1/courses/{course.id}/frame?code={course.code}"),
        visit(f"{url}/j/{course.code}?view=overlay"),
    ]
    for page in others:
        expect(page.locator("main")).to_contain_text(SAID[2])

    hall.post(WITHDRAW) if how == "withdrawn" else hall.end()
    wait_until_gone(student, editor, *others)
    assert student.evaluate("window.silenced")
    expect(student.locator("#ended")).to_contain_text("The text is not kept.")
    expect(others[0].locator("#notebooks li > :is(p, div)")).to_have_text([DELETED, "Mine"])


@pytest.mark.parametrize("keep_text", [False, True])
def test_a_page_that_was_offline_asks(hall, keep_text):
    hall = hall(keep_text=keep_text)
    network = Relay(hall.server)
    student = hall.student(network.url)
    take_note(student)
    projector = in_new_tab(student, f"{network.url}/c/{hall.course.id}/projector")
    expect(projector.locator(".ticker")).to_contain_text(SAID[2])
    network.cut()
    expect(student.locator("#state")).to_have_text("Reconnecting…")
    hall.post(WITHDRAW)
    network.mend()
    wait_until_gone(student, projector)
    assert "Mine" in student.evaluate(HELD)


def test_a_deleted_lecture_leaves_the_pages_of_the_archive_and_closed_notes(hall):
    hall = hall(keep_text=True)
    student, absent = hall.student(), hall.student()
    for line_id in (0, 2):
        take_note(absent, line_id)
        press(absent, "Done")
    absent.goto("about:blank")
    archive(hall, student)
    editor, url = hall.editor(), hall.server.url
    kept = in_new_tab(student, f"{url}/c/{hall.course.id}/lectures/{hall.id}")
    found = in_new_tab(student, f"{url}/archive?q=uphill")
    for page in (student, kept, found):
        expect(page.locator("main")).to_contain_text(SAID[0])

    hall.post(CUT, first=2, last=2)
    hall.post(DELETE)
    expect(kept.get_by_role("heading", name="not in the archive")).to_be_visible()
    wait_until_gone(student, found, editor)
    expect(editor.get_by_role("alert")).to_contain_text("has been deleted")
    absent.goto(url)
    wait_until_gone(absent)
    absent.goto(f"{url}/notes")
    expect(absent.locator("#notebooks li > :is(p, div)")).to_have_text([DELETED, "Mine"] * 2)


def test_quotations_outlast_a_lost_network_and_a_renewed_code_but_not_the_text(hall):
    hall = hall(keep_text=True)
    student = hall.student()
    for line_id in (0, 2):
        take_note(student, line_id)
        press(student, "Done")
    hall.post("/teach/{course}/code")
    expect(student.get_by_label("Course code")).to_be_visible()
    hall.post(CUT, first=2, last=2)

    student.route("**/archive/erased?*", lambda route: route.abort())
    student.goto(f"{hall.server.url}/notes")
    quotes = student.locator("#notebooks li > p")
    expect(quotes).to_have_text([SAID[0], GERMAN[0], SAID[2], GERMAN[2]])
    student.unroute_all()
    expect(quotes).to_have_text([SAID[0], GERMAN[0], "[This sentence was cut.]"])
    hall.post(WITHDRAW)
    expect(quotes).to_have_text([DELETED] * 2)


def test_an_editor_who_is_signed_out_keeps_only_what_is_not_saved(hall):
    hall = hall()
    editor = hall.editor()
    editor.locator("#line-1 .spoken .cell").fill("Not saved yet.")
    editor.context.clear_cookies()
    expect(editor.locator("#offline")).to_contain_text("You are signed out.")
    expect(editor.locator(".spoken .cell")).to_have_text(["Not saved yet."])
