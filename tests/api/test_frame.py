"""A real frame in a page of another site, which the test serves."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from lxml import html
from playwright.sync_api import expect

from tests.live.test_accessibility import RULES
from tests.support.harness import line
from tests.support.servers import ScriptedServer


@pytest.fixture
def platform(tmp_path):
    """The port at which `tmp_path` is served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site.server_port
        site.shutdown()


@pytest.fixture
def server(platform, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("AUDIMAX_EMBED_ORIGINS", f"http://localhost:{platform}")
    running = ScriptedServer(tmp_path_factory.mktemp("data"))
    yield running
    running.stop()


def test_the_lecturers_snippet_shows_live_captions_on_the_platform_alone(server, platform, visit, tmp_path):
    course = server.own_course()
    settings = server.session(course).get(f"{server.url}/teach/{course.id}").text
    [snippet] = html.fromstring(settings).xpath("//textarea[@readonly]/text()")
    (tmp_path / "index.html").write_text(snippet.replace("//localhost", "//127.0.0.1"))
    page = visit(f"http://localhost:{platform}/")
    frame = page.frame_locator("iframe")
    expect(frame.get_by_text("Captions appear here")).to_be_visible()
    stream = server.start_lecture(course)
    server.caption(stream, line(0, "Good <b>morning</b>."), line(0, "Guten Morgen.", lang="de", source="en"))
    expect(frame.locator(".spoken")).to_have_text("Good <b>morning</b>.")
    frame.locator("#language").select_option("de")
    expect(frame.locator(".translated")).to_have_text("Guten Morgen.")
    assert page.context.cookies() == []

    page.goto(page.frames[1].url)
    expect(page.locator(".spoken")).to_be_visible()
    results = Axe().run(page, options=RULES)
    assert results.violations_count == 0, results.generate_report()

    stranger = visit(f"http://127.0.0.1:{platform}/")
    expect(stranger.frame_locator("iframe").locator("#lines")).to_have_count(0)
    assert "frame-ancestors" in visit.problems.pop()
