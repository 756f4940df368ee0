"""Two students and their lecturer, in Chromium."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.support.browsing import PHONE
from tests.support.servers import until

QUESTION = "<img src=x> Was ist ein Kern?"


def send(page, text):
    page.get_by_label("Your message").fill(text)
    page.get_by_label("Your message").press("Enter")
    expect(page.get_by_label("Your message")).to_have_value("")


def test_a_student_is_lost_asks_and_is_answered(server, visit):
    course, console = server.course("Linear Algebra"), visit()
    server.sign_in(console)
    console.goto(f"{server.url}/teach/{course.id}/console")
    console.get_by_role("button", name="Start captions").click()
    anna, wei = (
        visit(f"{server.url}/j/{course.code}?lang=de", PHONE),
        visit(f"{server.url}/j/{course.code}?lang=zh"),
    )
    for page in (anna, anna, wei):
        page.get_by_role("button", name="I’m lost").click()
        expect(page.locator("#lost-note")).to_contain_text("Counted")
    expect(console.locator("#lost-count")).to_have_text("2")

    expect(anna.locator("#open-chat")).to_be_hidden()
    console.select_option("#chat-mode", "approve")
    anna.click("#open-chat")
    expect(anna.locator("#chat-language")).to_have_value("de")
    send(anna, QUESTION)
    expect(anna.locator("#chat li")).to_contain_text("Awaiting approval")
    anna.reload()
    anna.click("#open-chat")
    expect(anna.locator("#chat li")).to_contain_text("Awaiting approval")
    job = until(lambda: server.sent(m.Translate))[0]
    server.emit(m.Translated(job.job, ("What is a kernel?",)))
    expect(console.locator("#chat .said")).to_have_text("What is a kernel?")
    console.get_by_role("button", name="Original (German)").click()
    expect(console.locator("#chat .said")).to_have_text(QUESTION)
    console.get_by_role("button", name="Approve").click()

    expect(wei.locator("#unread")).to_have_text("1")
    wei.click("#open-chat")
    expect(wei.locator("#chat li")).to_contain_text("cannot translate from German into Chinese")
    wei.get_by_role("button", name="Votes: 0").click()
    expect(wei.get_by_role("button", name="Votes: 1", pressed=True)).to_be_focused()
    expect(anna.get_by_role("button", name="Votes: 1", pressed=False)).to_be_visible()

    console.get_by_role("button", name="Reply").click()
    send(console, "All that is sent to zero.")
    job = until(lambda: [job for job in server.sent(m.Translate) if job.target == "de"])[0]
    server.emit(m.Translated(job.job, ("Alles, was auf null geht.",)))
    expect(anna.locator("#chat .reply.lecturer .said")).to_have_text("Alles, was auf null geht.")
    expect(anna.locator("#chat li").first).to_contain_text("Answered")
    for page in (anna, console):
        assert Axe().run(page).violations_count == 0
    assert anna.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    console.select_option("#chat-order", "questions")
    expect(console.locator("#chat-empty")).to_have_text("No open questions.")
    console.select_option("#chat-order", "all")
    console.get_by_role("button", name="Hide").first.click()
    expect(wei.locator("#chat li")).to_have_count(0)
    console.select_option("#chat-mode", "off")
    expect(anna.locator("#chat")).to_be_hidden()
    expect(anna.locator("#open-chat")).to_be_hidden()


def test_a_waiting_message_stays_with_its_author_until_it_is_decided(server, visit):
    course, team = server.own_course(), visit()
    server.sign_in(team, server.lecturer_of(course))
    team.goto(f"{server.url}/teach/{course.id}/chat")
    team.select_option("#chat-mode", "approve")
    author, other = (visit(f"{server.url}/j/{course.code}") for _student in range(2))
    author.click("#open-chat")
    for text in ("I am completely lost", "Never mind"):
        send(author, text)
    author.goto("about:blank")
    team.locator("#chat li", has_text="Never mind").get_by_role("button", name="Hide").click()
    expect(team.locator("#chat li.hidden")).to_have_count(1)
    author.goto(f"{server.url}/j/{course.code}")
    for page in (author, other):
        page.click("#open-chat")
    expect(author.locator("#chat li.waiting .said")).to_have_text(["I am completely lost"])
    expect(other.locator("#chat-empty")).to_have_text("No messages yet.")
    team.get_by_role("button", name="Approve").click()
    for page in (author, other):
        expect(page.locator("#chat li.shown .said")).to_have_text(["I am completely lost"])
