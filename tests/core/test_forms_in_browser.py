"""Double clicks, reloads and refusals, in Chromium."""

import pytest
from playwright.sync_api import expect

from app.campus.accounts import users
from tests.archive.lectures import keep
from tests.support.browsing import PHONE
from tests.support.harness import PASSWORD, PASSWORD_HASH


@pytest.fixture(scope="module")
def administrator(server):
    with server.database() as db:
        return users.create_user(db, "admin@example.edu", "Admin", "administrator", PASSWORD_HASH)


def click_twice(page, name):
    """The server gets both, and the browser never sees the first answer."""

    def send_twice(route):
        if route.request.method == "POST":
            unheard = page.context.browser.new_context()
            unheard.request.fetch(route.request, headers=route.request.all_headers(), max_redirects=0)
            unheard.close()
        route.continue_()

    page.route("**/*", send_twice)
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()
    page.unroute("**/*")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_double_clicks_and_reloads_act_once(visit, server, administrator):
    page = visit(f"{server.url}/sign-in?next=/staff/halls")
    page.fill("[name=email]", administrator.email)
    page.fill("[name=password]", PASSWORD)
    click_twice(page, "Sign in")
    page.fill("[name=name]", "Aula")
    click_twice(page, "Add")
    click_twice(page, "Create a key")
    key = page.inner_text("#key")
    page.reload()
    expect(page.locator("#key")).to_have_text(key)
    click_twice(page, "Sign out")
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    with server.database() as db:
        assert (db["halls"].count, db["sign_ins"].count_where("user_id = ?", [administrator.id])) == (1, 0)


def test_a_refused_form_in_a_dialog_comes_back_open(visit, server):
    course, page, title = server.own_course(), visit(None, PHONE), "A long title. " * 20
    with server.database() as db:
        lecture = keep(db, course, "A line.")
    server.sign_in(page, server.lecturer_of(course))
    page.goto(f"{server.url}/c/{course.id}/lectures/{lecture.id}")
    page.get_by_role("button", name="Rename or delete").click()
    page.locator("[name=title]").evaluate("(input, title) => input.value = title", title)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("200 characters")
    expect(page.get_by_role("dialog").get_by_label("Title")).to_have_value(title)
