"""How long an import holds the event loop: `python -m benchmarks.import_stalls [LECTURES]`.

Meanwhile the server writes every 10 ms, so `held` includes its waits for the database's lock.
"""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import io
import json
import re
import sys
import tempfile
import time
from pathlib import Path

from app.campus import courses
from app.core.transport.process import shorten_pauses
from benchmarks.holds import holds
from benchmarks.timetable import write
from tests.support.harness import Campus, Clock


def timed(site, course, action):
    answers = []
    figures = holds(lambda: answers.append(action()), lambda: courses.count_request(site.db, course.id), 0.01)
    return answers[0], figures


def measure(folder, lectures):
    write(folder / "csv", lectures)
    site = Campus(folder / "data", Clock(time.time()))
    admin, first = site.person("admin", "administrator"), (folder / "csv").read_bytes()
    course = site.course(admin)
    admin.get("/staff/timetable")  # compiles the templates
    shorten_pauses()

    def upload():
        form = {"lang": "de", "minutes": 90, "form_id": name, "file": (io.BytesIO(content), "term.csv")}
        return admin.post("/staff/timetable/import", **form)

    def confirm():
        token = re.search(r'name="token" value="(.+?)"', preview.text)[1]
        return admin.get(admin.post("/staff/timetable/confirm", token=token).location)

    for name, content in (("new", first), ("all changed", first.replace(b":45:00", b":50:00"))):  # noqa: B007
        preview, figures = timed(site, course, upload)
        yield {"what": f"preview, {name}", **figures}
        page, figures = timed(site, course, confirm)
        assert "is imported" in page.text
        yield {"what": f"import, {name}", **figures}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for figure in measure(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 50_000):
            print(json.dumps(figure), flush=True)
