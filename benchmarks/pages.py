"""What students' and lecturers' pages cost: `python -m benchmarks.pages [campus] [reader] [demo]`."""

import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from playwright.sync_api import sync_playwright

from app.lectures import consent
from app.live import control
from tests.support.browsing import PHONE, Visitors, launch
from tests.support.harness import Campus, line
from tests.support.servers import ScriptedServer, Server

SENTENCE = "The gradient points in the direction of steepest ascent, and its length says how steep."
THREE_HOURS = 2400


def median_ms(action, rounds=15):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return round(statistics.median(times), 1)


def campus(data):
    """200 halls, each with a lecture running, and 1,400 courses of 15 bookings."""
    site = Campus(data)
    ada, others, student = site.person("ada"), site.person("bob"), site.visitor()
    with site.db.atomic():
        halls = [site.hall(f"Hall {number}") for number in range(200)]
        courses = [site.course(ada if number < 4 else others, f"Course {number}") for number in range(1400)]
        for number, course in enumerate(courses):
            for week in range(15):
                site.book(course, halls[number % 200], (7 * week + number // 200) * 24 * 60)
            if number % 2:
                now = site.clock.now
                consent.give(
                    site.db, others.user.id, course.id, consent.Choices(), now, valid_until=now + 1e7
                )
    figures = {"front page, nothing running": median_ms(lambda: student.get("/"))}
    with site.app.app_context():
        for course, hall in zip(courses, halls, strict=False):
            control.begin(course, (), "en", consent.Choices(), "a-browser", hall_id=hall.id)
    for course in courses[:6]:
        student.join(course)
    pages = {"/": student, "/?board": student, "/h/hall-99": student, "/week": student, "/c/1": student}
    pages |= {"/teach": ada, "/teach/1": ada, "/teach/1/console": ada}
    for path, browser in pages.items():
        assert browser.get(path).status_code == 200
        figures[path] = median_ms(lambda path=path, browser=browser: browser.get(path))
    figures["the tick of each second"] = median_ms(lambda: site.wait(1))
    return {"milliseconds": figures}


def reader(data):
    """The live page on a phone's screen, with the processor slowed four times."""
    server, figures = ScriptedServer(data), {}
    try:
        with sync_playwright() as playwright, launch(playwright) as browser, Visitors(browser) as visit:
            course = server.own_course()
            stream, page = server.start_lecture(course), visit(f"{server.url}/j/{course.code}?lang=de", PHONE)
            page.wait_for_selector("#language option", state="attached")
            sizes = "performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)"
            figures["KB loaded"] = page.evaluate(sizes) / 1000
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable")

            def metrics():
                tools.send("HeapProfiler.collectGarbage")
                return {
                    each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]
                }

            said = 0
            for label, lines in (("after 5 minutes", 70), ("after 3 hours", THREE_HOURS)):
                for id in range(said, lines):
                    server.caption(stream, line(id, SENTENCE), line(id, SENTENCE, lang="de", source="en"))
                page.wait_for_selector(f'.line[data-id="{lines - 1}"] .translated.final', timeout=120_000)
                tools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
                before = metrics()
                for length in range(40, 80):
                    server.caption(stream, line(lines, SENTENCE[:length], final=False, stable=30))
                    page.wait_for_timeout(100)
                after, said = metrics(), lines
                tools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
                work = ("ScriptDuration", "LayoutDuration", "RecalcStyleDuration")
                figures[label] = {
                    "ms of script and layout for an update": round(
                        sum(after[k] - before[k] for k in work) * 25, 1
                    ),
                    "DOM nodes": after["Nodes"],
                    "heap MB": round(after["JSHeapUsedSize"] / 1e6, 1),
                }
    finally:
        server.stop()
    return figures


def demo(data, seconds=60):
    """WebSocket payload for a reader of the demo lecture, with the default models."""
    server, received = Server(data, "--demo"), Counter()

    def count(frame):
        caption = json.loads(frame[frame.index("[") :])[1] if '["caption"' in frame else {"lang": "other"}
        received[caption["lang"]] += len(frame.encode())

    try:
        with sync_playwright() as playwright, launch(playwright) as browser, Visitors(browser) as visit:
            page = visit()
            page.on("websocket", lambda socket: socket.on("framereceived", count))
            page.goto(server.printed(r"(\S+/j/[\w-]+)") + "?lang=de")
            model = server.printed(r"Ready: (\S+)", 600)
            page.wait_for_timeout(1000 * seconds)
            shown_delay = page.inner_text("#delay")
    finally:
        server.stop()
    rates = {lang: round(size / seconds) for lang, size in received.items()}
    return {"model": model, "bytes a second": rates, "shown": shown_delay}


if __name__ == "__main__":
    for part in (campus, reader, demo):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                print(part.__name__, json.dumps(part(Path(folder)), indent=2))
