"""A lecture on a real server, with its pages in Chromium."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.editing.editor import GERMAN, SAID, german
from tests.support.harness import csrf_token, line
from tests.support.servers import until

READER_STATE = "import(document.querySelector('script[src$=\"live/reader.js\"]').src)"


class Hall:
    def __init__(self, server, visit, **choices):
        self.server, self.visit, self.course = server, visit, server.own_course()
        self.console = server.console(self.course)
        assert self.console.call("start", choices, "/console") == {}
        with server.database() as db:
            self.id = db.execute("SELECT max(id) FROM lectures").fetchone()[0]
        self.stream = f"lecture-{self.id}"
        for line_id, (said, translated) in enumerate(zip(SAID, GERMAN, strict=True)):
            server.caption(self.stream, line(line_id, said), german(line_id, translated))

    def student(self, url=None, **options):
        page = self.visit(f"{url or self.server.url}/j/{self.course.code}?lang=de&show=both", **options)
        expect(page.locator("#lines")).to_contain_text(GERMAN[2])
        return page

    def editor(self):
        page = self.visit()
        self.server.sign_in(page, self.server.lecturer_of(self.course))
        page.goto(f"{self.server.url}/teach/{self.course.id}/edit/{self.id}?lang=de")
        expect(page.locator(".cell")).to_have_count(6)
        return page

    def post(self, path, **form):
        """As the lecturer. `path` may hold {course} and {id}."""
        http, url = self.console.eio.http, self.server.url
        token = csrf_token(http.get(f"{url}/teach").text)
        address = url + path.format(course=self.course.id, id=self.id)
        assert http.post(address, form | {"csrf_token": token}, headers={"Accept": "application/json"}).ok

    def end(self):
        self.console.call("stop", {}, "/console")
        self.server.emit(m.Closed(self.stream))

    def translate(self, text, translation):
        jobs = until(lambda: [job for job in self.server.sent(m.Translate) if job.texts == (text,)])
        self.server.emit(m.Translated(jobs[-1].job, (translation,)))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, click):
    with page.expect_download() as download:
        click()
    return download.value.path().read_text()


def assert_accessible(page):
    result = Axe().run(page)
    assert result.violations_count == 0, result.generate_report()
