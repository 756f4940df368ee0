"""For how long a full glossary holds the event loop: `python -m benchmarks.glossary_holds`."""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import io
import tempfile
from functools import partial
from pathlib import Path

import msgspec

from app.campus.terms.limits import MOST_TERMS
from app.core.context import let_captions_pass
from app.core.transport.process import shorten_pauses
from benchmarks.holds import holds
from tests.support.harness import Campus

ROWS = (
    f"made-up term {n},erfundener Begriff {n},terme inventé {n},虚构术语{n}" for n in range(MOST_TERMS - 1)
)
TABLE = "\n".join(["term,de,fr,zh", *ROWS]).encode()
STUDENTS = 200


def measure(site):
    ada = site.person("ada")
    course = site.course(ada)
    student, console = site.visitor().join(course), ada.console(course)
    url, terms = f"/teach/{course.id}/glossary", f"/c/{course.id}/terms"
    site.bus.send = lambda command: site.bus.commands.append(command) or msgspec.msgpack.encode(command)
    ada.get(url), student.get(terms)  # to compile the templates
    shorten_pauses()

    def post(path="", **form):
        assert ada.post(url + path, **form).status_code == 303

    def get(path, times):
        for _ in range(times):
            student.get(terms + path)
            let_captions_pass()

    yield "importing 5,000 terms", lambda: post("/import", file=(io.BytesIO(TABLE), "terms.csv"))
    yield "starting a lecture", lambda: console.ask("start")
    yield (
        "importing them again, in the lecture",
        lambda: post("/import", file=(io.BytesIO(TABLE), "terms.csv")),
    )
    yield "saving one term", lambda: post(text="one more")
    yield "the lecturer's page", lambda: ada.get(url)
    for path in ("/spellings", "", "/suggestion?from=en&to=de&text=unlisted"):
        yield f"terms{path}, the first student", partial(get, path, 1)
        yield f"terms{path}, the next {STUDENTS}", partial(get, path, STUDENTS)
    yield "exporting", lambda: ada.get(f"{url}/export.xlsx")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for what, action in measure(Campus(Path(folder))):
            print(f"{what}: {holds(action)}")
