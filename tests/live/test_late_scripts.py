"""Parts of the student's page whose scripts come at first use, when the connection is down just then."""

import pytest
from playwright.sync_api import expect

from tests.editing.editor import SAID
from tests.editing.hall import Hall


def open_menu(page):
    page.get_by_text(SAID[0]).click()


def open_chat(page):
    page.click("#open-chat")


def open_poll(page):
    page.click("#open-settings")
    page.click("#rate")


@pytest.mark.parametrize(
    ("script", "use", "part"),
    [
        ("menu.js", open_menu, "#line-menu"),
        ("chat.js", open_chat, "#chat"),
        ("asking.js", open_poll, "#poll"),
    ],
)
def test_the_next_tap_works_without_a_reload(server, visit, script, use, part):
    hall = Hall(server, visit)
    hall.post("/teach/{course}/chat/mode", mode="approve")
    page = hall.student()
    page.route(f"**/{script}", lambda route: route.abort())
    with page.expect_event("requestfailed", lambda request: request.url.endswith(script)):
        use(page)
    expect(page.locator(part)).to_be_hidden()

    page.unroute(f"**/{script}")
    use(page)
    expect(page.locator(part)).to_be_visible()
