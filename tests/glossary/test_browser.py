"""A lecturer edits the glossary while a student reads, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from engine.bus import messages as m
from tests.glossary import samples
from tests.support.browsing import PHONE, Visitors, launch
from tests.support.harness import line
from tests.support.servers import ScriptedServer, until


@pytest.fixture
def visit():
    with sync_playwright() as playwright, launch(playwright) as browser, Visitors(browser) as visitors:
        yield visitors


@pytest.fixture
def server(tmp_path):
    server = ScriptedServer(tmp_path / "data")
    yield server
    server.stop()


def test_terms_are_highlighted_and_a_tap_shows_both_languages(server, visit):
    course, console = server.course("Graph Theory"), visit()
    server.sign_in(console)
    console.goto(f"{server.url}/teach/{course.id}/console")
    console.get_by_role("button", name="Start captions").click()
    stream = until(lambda: server.sent(m.Open))[0].stream
    student = visit(f"{server.url}/j/{course.code}", PHONE)
    student.select_option("#language", "de")
    until(lambda: any(command.options.targets for command in server.sent(m.Configure)))
    server.caption(
        stream,
        line(0, "😀 On 3 May 1973, Miroslav Fiedler met fields, a spectral gap and 42% of a cornfield."),
        line(0, "Am 3. Mai 1973 traf er Körper und eine Lücke.", lang="de", source="en"),
    )
    expect(student.locator("#lines")).to_contain_text("Lücke")

    with console.context.expect_page() as opened:
        console.get_by_role("link", name="Edit the glossary").click()
    editor = opened.value
    editor.get_by_label("Term", exact=True).fill("field")
    editor.get_by_label("Fixed translation").fill("Körper")
    editor.get_by_role("button", name="Add").click()
    editor.locator("[action$=slides] [type=file]").set_input_files(
        {"name": "week 1.pdf", "mimeType": "application/pdf", "buffer": samples.as_pdf()}
    )
    editor.get_by_role("button", name="Find terms").click()
    expect(editor.locator(".message")).to_contain_text("new terms from week 1.pdf", timeout=30_000)
    assert Axe().run(editor).violations_count == 0

    expect(student.locator("#lines .term")).to_have_text(
        ["Miroslav Fiedler", "fields", "spectral gap", "Körper"]
    )
    student.locator("#lines .term").last.click()
    expect(student.locator("#term-card dd")).to_have_text(["field", "Körper"])
    student.keyboard.press("Escape")

    student.locator("#lines .term", has_text="spectral gap").click()
    job = until(lambda: [job for job in server.sent(m.Translate) if job.texts == ("spectral gap",)])[0]
    server.emit(m.Translated(job.job, ("Spektrallücke",)))
    expect(student.locator("#term-card dd")).to_have_text(["spectral gap", "Spektrallücke"])
    expect(student.locator("#term-card")).to_contain_text("machine translation")
    student.keyboard.press("Escape")

    student.click("#open-settings")
    student.get_by_label("Highlight the course’s terms").uncheck()
    student.get_by_label("Highlight names, numbers and dates").check()
    expect(student.locator("#lines .term")).to_have_count(0)
    expect(student.locator("#lines .fact")).to_have_text(
        ["3 May 1973", "Miroslav Fiedler", "42%", "3. Mai 1973"]
    )
