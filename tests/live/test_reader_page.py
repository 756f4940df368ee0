"""The student's page in Chromium, against a real server whose engine is the test."""

import time

import pytest
from playwright.sync_api import expect

from app.campus import bookings, halls
from app.lectures import consent
from engine.bus import messages as m
from engine.caption import Word
from tests.support.browsing import PHONE
from tests.support.harness import csrf_token, line
from tests.support.servers import Relay, until

SENTENCE = "is one more sentence about the gradient, long enough to wrap on a phone."
AT_BOTTOM = "s => s.scrollHeight - s.scrollTop - s.clientHeight < 4"


class Lecture:
    def __init__(self, server):
        self.server, self.course = server, server.own_course()
        self.stream, self.link = server.start_lecture(self.course), f"{server.url}/j/{self.course.code}"

    def say(self, *captions):
        self.server.caption(self.stream, *captions)

    def say_lines(self, ids):
        self.say(*(line(id, f"{id} {SENTENCE}") for id in ids))


@pytest.fixture
def lecture(server):
    return Lecture(server)


def german(id, text, **fields):
    return line(id, text, lang="de", source="en", **fields)


def shown_ids(page):
    return [int(text.split()[0]) for text in page.locator(".spoken").all_inner_texts()]


def connected(page):
    expect(page.locator("#language")).not_to_have_value("")
    return page


def test_transcript_and_translation_stand_side_by_side_or_alone(visit, lecture):
    page = visit(f"{lecture.link}?lang=de")
    lecture.say(line(0, "Good morning."), german(0, "Guten Morgen."))
    expect(page.locator(".newest .translated")).to_have_text("Guten Morgen.")
    spoken, translated = page.evaluate(
        "[...document.querySelectorAll('.line p')].map(p => p.getBoundingClientRect())"
    )
    assert spoken["y"] == translated["y"] and spoken["x"] + spoken["width"] <= translated["x"]
    page.get_by_label("Translation", exact=True).check()
    expect(page.locator(".line p:visible")).to_have_text(["Guten Morgen."])
    page.get_by_label("Transcript").check()
    page.reload()
    expect(page.locator(".line p:visible")).to_have_text(["Good morning."])


def test_text_stays_text_and_is_cut_by_code_points(visit, lecture):
    page = visit(lecture.link)
    words = (Word("Um,", 0, 1, 0.9), Word(" 𝑥", 1, 1, 0.9), Word(" <img/src=x>", 1, 2, 0.1))
    lecture.say(line(0, "Um, 𝑥 <img/src=x>", words=words), line(1, "", mark="lost"))
    lecture.say(line(2, "𝑓 of 𝑥 equals", final=False, stable=6))
    expect(page.locator(".line p:visible")).to_have_text(["𝑥 <img/src=x>", "[audio lost]", "𝑓 of 𝑥 equals"])
    assert page.locator(".tentative").text_content() == " equals"
    assert page.locator(".doubtful").text_content() == "<img/src=x>"
    stable_colour = page.locator(".newest").evaluate("e => getComputedStyle(e).color")
    expect(page.locator(".tentative")).not_to_have_css("color", stable_colour)


def test_a_new_language_brings_its_history_and_direction(visit, server, lecture):
    lecture.say(line(0, "Good morning."))
    page = connected(visit(lecture.link))
    page.select_option("#language", "ar")
    job = until(lambda: [job for job in server.sent(m.Translate) if job.target == "ar"])[0]
    server.emit(m.Translated(job.job, ("صباح الخير.",)))
    expect(page.locator(".translated[lang=ar][dir=rtl]")).to_have_text("صباح الخير.")


def test_a_failed_translation_leaves_the_transcript(visit, server, lecture):
    page = connected(visit(f"{lecture.link}?lang=de&show=translation"))
    until(lambda: server.sent(m.Configure, lecture.stream))
    server.emit(m.TranslationFailed(lecture.stream, "de", "out of memory"))
    expect(page.locator("#notices")).to_contain_text("German has failed")
    lecture.say(line(0, "Still here", final=False))
    expect(page.locator(".line p:visible")).to_have_text(["Still here"])


def test_a_flapping_connection_loses_and_repeats_nothing(visit, server, lecture):
    network = Relay(server)
    page = visit(lecture.link.replace(server.url, network.url))
    for first in (0, 10):
        lecture.say_lines(range(first, first + 5))
        lecture.say(line(first + 5, f"{first + 5} is", final=False))
        expect(page.locator(".line")).to_have_count(first + 6)
        network.cut()
        expect(page.locator("#state")).to_have_text("Reconnecting…")
        lecture.say_lines(range(first + 5, first + 10))
        network.mend()
    expect(page.locator(".spoken")).to_have_text([f"{id} {SENTENCE}" for id in range(20)])


def test_scrolling_back_holds_still(visit, lecture):
    lecture.say_lines(range(120))
    page = visit(f"{lecture.link}?lang=de", PHONE)
    expect(page.locator(".newest")).to_contain_text("119")
    scroller, watched = page.locator("#scroller"), page.locator('.line[data-id="72"]')
    assert scroller.evaluate(AT_BOTTOM)

    top = watched.evaluate("row => (row.scrollIntoView(), row.getBoundingClientRect().top)")
    expect(page.locator('.line[data-id="20"]')).to_be_attached()
    lecture.say(*(german(id, SENTENCE) for id in range(60, 72)))
    lecture.say_lines(range(120, 125))
    expect(page.locator(".newest")).to_contain_text("124")
    assert watched.bounding_box()["y"] == pytest.approx(top, abs=1.5)

    scroller.evaluate("s => s.scrollTo(0, 0)")
    until(lambda: shown_ids(page) == list(range(125)))
    page.get_by_role("button", name="Back to live").click()
    lecture.say_lines([125])
    expect(page.locator('.line[data-id="125"]')).to_be_in_viewport()


def test_the_page_stays_small_through_hours_of_text(visit, lecture):
    page = connected(visit(lecture.link))
    loaded = page.evaluate(
        "performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)"
    )
    assert 50_000 < loaded < 150_000
    lecture.say_lines(range(800))
    expect(page.locator('.line[data-id="799"]')).to_be_in_viewport()
    first = shown_ids(page)[0]
    assert first >= 450
    page.locator("#scroller").evaluate("s => s.scrollTo(0, 0)")
    until(lambda: shown_ids(page) == list(range(first - 50, 800)))


def test_the_place_where_one_left_is_marked(visit, lecture):
    page = visit(lecture.link)
    lecture.say_lines(range(3))
    expect(page.locator(".line")).to_have_count(3)
    page.goto("about:blank")
    lecture.say_lines(range(3, 90))
    page.goto(lecture.link)
    page.get_by_role("button", name="Where you left off").click()
    expect(page.locator('.left-off[data-id="2"]')).to_be_in_viewport()


def test_screen_readers_and_the_voice_get_final_lines_only(visit, lecture):
    page = visit()
    page.add_init_script("""
        window.said = [];
        window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
        speechSynthesis.getVoices = () => [
            {lang: "de-DE", name: "cloud"}, {lang: "de-DE", name: "here", localService: true}];
        speechSynthesis.speak = ({text, voice}) => text && said.push([text, voice.name]);""")
    lecture.say(line(0, "Earlier."), german(0, "Früher."))
    page.goto(f"{lecture.link}?lang=de")
    expect(page.locator(".translated")).to_have_text("Früher.")
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Read the translation aloud").check()
    lecture.say(line(1, "Good", final=False), german(1, "Gut", final=False), line(1, "Good day."))
    lecture.say(german(1, "Guten Tag."), line(2, "And", final=False), german(2, "Und", final=False))
    expect(page.locator(".newest .translated")).to_have_attribute("aria-hidden", "true")
    assert page.locator("#announcements p").all_text_contents() == ["Guten Tag."]
    assert page.evaluate("said") == [["Guten Tag.", "here"]]


def test_settings_work_by_keyboard_and_are_remembered(visit, lecture):
    lecture.say_lines([0])
    page = connected(visit(lecture.link))
    size = page.locator(".line").evaluate("e => parseFloat(getComputedStyle(e).fontSize)")
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "open-settings":
            break
    for key in ("Enter", "Tab", "End", "Tab", "End", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("#open-settings")).to_be_focused()
    page.reload()
    assert page.locator(".line").evaluate("e => parseFloat(getComputedStyle(e).fontSize)") > 2 * size
    expect(page.locator("body")).to_have_css("background-color", "rgb(0, 0, 0)")


def test_the_floating_window_shows_the_newest_lines(visit, lecture):
    page = connected(visit(lecture.link))
    page.get_by_role("button", name="Floating window").click()
    lecture.say(line(0, "Above the slides."))
    floating = "documentPictureInPicture.window?.document.body.textContent"
    until(lambda: page.evaluate(floating) == "Above the slides.")


def test_the_overlay_is_transparent_and_in_one_language(visit, lecture):
    page = visit(f"{lecture.link}?view=overlay&lang=de")
    lecture.say(line(0, "Good morning."), german(0, "Guten Morgen."))
    expect(page.locator(".ticker")).to_have_text("Guten Morgen.")
    for selector in ("html", "body"):
        expect(page.locator(selector)).to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_a_renewed_code_is_asked_for(visit, server, lecture):
    page, lecturer = connected(visit(lecture.link)), visit()
    server.sign_in(lecturer, server.lecturer_of(lecture.course))
    lecturer.get_by_role("link", name="Manage").click()
    lecturer.get_by_text("Renew the code").click()
    lecturer.get_by_role("button", name="Renew now").click()
    expect(lecturer.get_by_role("status")).to_contain_text("new code")
    page.get_by_label("Course code").fill(lecturer.inner_text(".join-code").lower())
    page.keyboard.press("Enter")
    connected(page)


def test_a_renewed_code_leaves_no_form_on_a_stream_or_a_wall(visit, server, lecture):
    overlay, projector = (visit(f"{lecture.link}?view={view}") for view in ("overlay", "projector"))
    own = visit()
    server.sign_in(own, server.lecturer_of(lecture.course))
    own.goto(f"{lecture.link}?view=overlay")
    lecture.say(line(0, "Before."))
    expect(projector.locator(".ticker")).to_have_text("Before.")
    http = server.session(lecture.course)
    token = csrf_token(http.get(f"{server.url}/teach").text)
    assert http.post(f"{server.url}/teach/{lecture.course.id}/code", {"csrf_token": token}).ok
    lecture.say(line(1, "After."))
    expect(own.locator(".ticker")).to_contain_text("After.")

    def assert_refused():
        expect(projector.get_by_role("alert")).to_have_text("This screen needs the course’s new link.")
        expect(projector.locator(".ticker p, form")).to_have_count(0)
        expect(overlay.locator(":is(p, form):visible")).to_have_count(0)
        for selector in ("html", "body"):
            expect(overlay.locator(selector)).to_have_css("background-color", "rgba(0, 0, 0, 0)")

    assert_refused()
    assert [page.reload().status for page in (overlay, projector)] == [403, 403]
    assert_refused()
    assert "Analysis" not in overlay.content() + projector.content()
    for page, view in ((overlay, "overlay"), (projector, "projector")):
        assert page.goto(f"{lecture.link}?view={view}").status == 404
    assert_refused()

    projector.goto(f"{server.url}/c/{lecture.course.id}/projector")
    projector.get_by_role("link").click()
    with server.database() as db:
        projector.get_by_label("Course code").fill(db["courses"].get(lecture.course.id)["code"])
    projector.keyboard.press("Enter")
    expect(projector.locator(".ticker")).to_contain_text("After.")


def test_an_overlay_is_never_an_error_page_or_the_sign_in(campus, ada):
    closed = campus.course(ada, access="campus")
    student = campus.visitor().join(closed)
    for course_id, status in ((closed.id, 403), (closed.id + 1, 404)):
        answer = student.get(f"/c/{course_id}/overlay")
        assert answer.status_code == status and '<body class="overlay"' in answer.text
    assert student.get(f"/c/{closed.id}/projector").location.startswith("/sign-in")


def test_the_front_page_counts_down_by_the_servers_clock_and_turns_live(visit, server):
    course, now = server.own_course("Topology"), int(time.time())
    with server.database() as db:
        bookings.create_booking(db, course.id, halls.create_hall(db, "Hall 1").id, now + 600, now + 6000)
        consent.give(
            db,
            db.execute("SELECT max(id) FROM users").fetchone()[0],
            course.id,
            consent.Choices(),
            now,
            valid_until=now + 9000,
        )
    page = visit()
    page.add_init_script("const real = Date.now; Date.now = () => real() + 7200e3")
    page.goto(f"{server.url}/j/{course.code}")
    expect(page.locator("#countdown")).to_contain_text("9:")
    page.goto(server.url)
    expect(page.locator("[data-until]").first).to_contain_text("starts in 9:")
    server.start_lecture(course)
    page.wait_for_url(f"**/c/{course.id}")
    expect(page.locator("#started")).to_have_text("just started")


def test_the_screen_stays_on_while_the_lecture_runs(visit, server, lecture):
    page = visit()
    page.add_init_script("""
        window.locks = 0;
        navigator.wakeLock.request = async () => (locks++, {release: () => locks--});""")
    page.goto(lecture.link)
    until(lambda: page.evaluate("locks") == 1)
    server.console(lecture.course).call("stop", {}, "/console")
    until(lambda: page.evaluate("locks") == 0)
