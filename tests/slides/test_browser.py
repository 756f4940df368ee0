"""A lecturer presents while students read, in Chromium."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.slides.lecturing import PDF, TALK
from tests.support.browsing import PHONE
from tests.support.harness import line
from tests.support.servers import until


def test_slides_follow_the_speech_the_presenter_and_the_archive(server, visit):
    course, console = server.course("Graph Theory"), visit()
    server.sign_in(console)
    console.goto(f"{server.url}/teach/{course.id}/slides")
    console.set_input_files(
        "[type=file]", {"name": "week 1.pdf", "mimeType": "application/pdf", "buffer": PDF}
    )
    console.get_by_role("button", name="Upload").click(timeout=60_000)
    expect(console.locator(".deck .badge")).to_have_text("The next lecture that I start", timeout=60_000)
    assert Axe().run(console).violations_count == 0
    student = visit(f"{server.url}/j/{course.code}?lang=de")
    console.goto(f"{server.url}/teach/{course.id}/console")
    console.get_by_label("Keep the text").check()
    console.get_by_role("button", name="Start captions").click()
    stream, name = until(lambda: server.sent(m.Open))[0].stream, student.locator("#slide-name")
    expect(name).to_have_text("Slide 1 of 4")
    server.caption(stream, line(0, TALK[0]), line(1, TALK[1]))
    expect(student.get_by_alt_text("A walker picks a neighbour")).to_be_visible()
    expect(console.locator("#deck-page")).to_have_text("Slide 2 of 4")
    assert (
        student.locator("#slides").bounding_box()["width"] <= student.locator("#captions").bounding_box()["x"]
    )

    student.get_by_role("button", name="Translate", exact=True).click()
    job = until(lambda: [job for job in server.sent(m.Translate) if job.texts[0].startswith("Random")])[0]
    server.emit(m.Translated(job.job, ("<b>Irrfahrten</b>\nSchritte",)))
    expect(student.locator("#slide-text p")).to_have_text(["<b>Irrfahrten</b>", "Schritte"])
    assert Axe().run(student).violations_count == 0

    student.click("#slide-previous")
    with console.context.expect_page() as opened:
        console.get_by_role("link", name="Open the presenter view").click()
    presenter = opened.value
    expect(presenter.locator("#page")).to_have_text("Slide 2 of 4")
    presenter.keyboard.press("f")
    expect(presenter.locator("footer")).to_be_hidden()
    for key in ("PageDown", "PageDown", "PageDown", "ArrowLeft"):
        presenter.keyboard.press(key)
    expect(student.locator("#slide-return")).to_have_text("Back to slide 3")
    expect(name).to_have_text("Slide 1 of 4")
    student.click("#slide-return")
    expect(console.locator("#deck-page")).to_have_text("Slide 3 of 4")
    expect(console.get_by_label("Follow what I say")).not_to_be_checked()
    console.click("#deck-next")
    expect(name).to_have_text("Slide 4 of 4")
    expect(presenter.locator("#page")).to_have_text("Slide 4 of 4")
    presenter.goto("about:blank")
    expect(console.get_by_label("Follow what I say")).to_be_checked()

    phone = visit(f"{server.url}/j/{course.code}", PHONE)
    expect(phone.locator("#slide-title")).to_have_text("Flows")
    assert phone.locator("#scroller").bounding_box()["height"] > 0.68 * PHONE["height"]
    phone.click("#slides-toggle")
    expect(phone.locator("#slide-picture")).to_be_visible()

    server.caption(
        stream, *(line(number, TALK[3], start=600 + number, end=601 + number) for number in (2, 3, 4))
    )
    console.click("#stop")
    console.click("#confirm-stop")
    until(lambda: server.sent(m.Close))
    server.emit(m.Closed(stream))
    until(lambda: server.database()["kept_lines"].count)
    student.goto(f"{server.url}/c/{course.id}/lectures/1")
    expect(name).to_have_text("Slide 1 of 4")
    student.goto("about:blank")
    student.goto(f"{server.url}/c/{course.id}/lectures/1#l2")
    expect(name).to_have_text("Slide 4 of 4")
