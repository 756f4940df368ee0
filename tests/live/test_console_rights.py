"""A running console while its course's code, its sign-in or its lecturer's rights change."""

import pytest
from playwright.sync_api import expect

from app.campus import courses
from app.campus.accounts import users
from app.core.pages import qr_code
from tests.support.consoles import Console
from tests.support.harness import PASSWORD
from tests.support.servers import Relay, until


def tab(console, url):
    page = console.page.context.new_page()
    page.goto(url)
    return page


def test_a_renewed_code_reaches_every_open_page_and_the_audio_goes_on(visit, server):
    console = Console(server, visit()).start()
    address = f"{server.url}/teach/{console.course.id}"
    projector, manage, renewing = (tab(console, address + path) for path in ("/code", "", ""))
    renewing.get_by_text("Renew the code").click()
    renewing.get_by_role("button", name="Renew now").click()
    expect(renewing.get_by_text("has a new code")).to_be_visible()
    with server.database() as db:
        code = courses.get_course(db, console.course.id).shown_code
    link = f"{server.url}/j/{code}"
    for page in (console.page, projector, manage):
        expect(page.locator(".join-code")).to_have_text(code)
        expect(page.get_by_role("link", name=link)).to_have_attribute("href", link)
        expect(page.locator(".qr")).to_have_attribute("src", qr_code(link))
        assert console.course.shown_code not in page.content()
    console.wait_for(0.3)


@pytest.mark.parametrize("password", [None, "a new and long password"])
def test_signing_out_elsewhere_spares_this_browsers_console(visit, server, password):
    network = Relay(server)
    console = Console(server, visit(), network.url).start()
    elsewhere = Console(server, visit(), course=console.course)
    account = tab(console, f"{network.url}/account")
    if password:
        account.fill("[name=current]", PASSWORD)
        account.fill("[name=password]", password)
        account.press("[name=password]", "Enter")
    else:
        account.get_by_role("button", name="Sign out everywhere else").click()
    expect(account.get_by_text("signed out on every other device")).to_be_visible()
    expect(elsewhere.page.locator("#problem")).to_contain_text("signed out")
    console.wait_for(0.3)
    network.cut()
    expect(console.page.locator("#state")).to_have_text("Reconnecting…")
    network.mend()
    expect(console.page.locator("#state")).to_have_text("Live")
    console.wait_for(0.3)
    expect(console.page.locator("#problem")).to_be_hidden()


def test_a_console_that_is_signed_out_lets_go_and_goes_on_after_a_new_sign_in(visit, server):
    network = Relay(server)
    console = Console(server, visit(), network.url).start()
    other = tab(console, f"{server.url}/teach")
    network.cut()
    expect(console.page.locator("#state")).to_have_text("Reconnecting…")
    before = console.seconds()
    console.page.wait_for_timeout(1500)
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_role("link", name="Sign in")).to_be_visible()
    network.mend()
    expect(console.page.locator("#problem")).to_contain_text("signed out")
    expect(console.page.locator("#code-unsure")).to_be_visible()
    assert not console.listens() and console.seconds() == before

    server.sign_in(other, server.lecturer_of(console.course))
    until(lambda: console.seconds() > before + 1.3)
    expect(console.page.locator("#problem")).to_be_hidden()
    expect(console.page.locator("#warnings")).to_contain_text("microphone is off")
    assert not console.listens()
    console.tap("Send from this device")
    # What the page held may still be arriving, so the gap is looked for, not the end of that audio.
    [gap_at_s] = until(console.gaps)
    assert gap_at_s > before + 1.3
    console.tap("Pause")
    expect(console.page.locator("#state")).to_have_text("Paused")


@pytest.mark.parametrize(("change", "cause"), [("disable", "disabled"), ("remove", "not in this course")])
def test_a_lecturer_who_loses_her_place_is_told_and_her_microphone_is_released(visit, server, change, cause):
    console = Console(server, visit()).start()
    with server.database() as db:
        user = users.user_by_email(db, server.lecturer_of(console.course))
        if change == "disable":
            users.set_active(db, user, False)
        else:
            courses.remove_member(db, console.course.id, user.id)
    expect(console.page.locator("#problem")).to_contain_text(cause)
    expect(console.page.locator("#ended")).to_contain_text("The lecture has ended.")
    expect(console.page.locator("#start")).to_be_hidden()
    assert not console.listens()


def test_withdrawn_consent_ends_the_lecture_on_the_console_with_nothing_kept(visit, server):
    console = Console(server, visit())
    console.page.get_by_label("Keep the text").check()
    console.start()
    assert console.listens()
    token = console.page.locator("#console").get_attribute("data-csrf")
    address = f"{server.url}/teach/consent/{console.course.id}/captions/withdraw"
    console.page.request.post(address, form={"csrf_token": token})
    expect(console.page.get_by_text("Nothing of it is kept.")).to_be_visible()
    expect(console.page.locator("#state")).to_have_text("Ended")
    assert not console.listens()
