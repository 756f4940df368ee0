"""Times the editor's requests on lectures of 1,000 and 10,000 lines: `python -m benchmarks.editing`.

Each line has two translations, and every tenth is flagged with a suggestion. The requests go through
Flask's test client, and the figure is the median CPU time, for which captions would have to wait.
"""

import functools
import itertools
import statistics
import tempfile
import time
from pathlib import Path

from app.core.security import limiter
from app.core.transport.process import shorten_pauses
from tests.editing.editor import JSON, Editor, german
from tests.support.harness import Campus, line

ROUNDS = 9


def sentence(number):
    return " ".join(f"word{(number * 31 + place * 7) % 3000}" for place in range(12))


def prepare(data, count):
    campus = Campus(data)
    limiter.enabled = False
    ada = campus.person("ada")
    editor = Editor(campus, ada, campus.course(ada), keep_text=True)
    for number in range(3, count):
        text = sentence(number)
        campus.bus.caption(
            line(number, text), german(number, text), line(number, text, lang="fr", source="en")
        )
    student = campus.visitor().join(editor.course)
    for number in range(5, count, 10):
        editor.flag(student, number, "de", suggestion=sentence(number + 1))
    return editor, student


def requests(editor, student, ids):
    tokens = {person: person.token() for person in (editor.lecturer, student)}
    seen = editor.poll(lang="de")

    def post(person, path, **form):
        return person.http.post(path, data={"csrf_token": tokens[person], **form}, headers=JSON)

    def poll(**wish):
        return editor.lecturer.get(f"{editor.editor}/lines", query_string={"lang": "de", **wish})

    def correct():
        number = next(ids)
        return post(
            editor.lecturer, f"{editor.editor}/lines/{number}", lang="en", text="New.", seen=sentence(number)
        )

    def cut():
        number = next(ids)
        return post(editor.lecturer, f"{editor.editor}/cut", first=number, last=number)

    return {
        "open the editor": poll,
        "poll, nothing new": functools.partial(poll, cursor=seen["cursor"], stamp=seen["stamp"]),
        "flag": lambda: post(student, f"{editor.page}/lines/{next(ids)}/flag", lang="de"),
        "correct": correct,
        "cut": cut,
        "edits for notes": lambda: student.get(f"{editor.page}/edits"),
    }


def milliseconds(request):
    began = time.process_time()
    assert request().status_code == 200
    return 1000 * (time.process_time() - began)


def main():
    for count in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as data:
            (editor, student), ids = prepare(Path(data), count), itertools.count(100)
            shorten_pauses()  # as the server does
            for state in ("live", "archived"):
                for name, request in requests(editor, student, ids).items():
                    median = statistics.median(milliseconds(request) for _ in range(ROUNDS))
                    print(f"{count:>6} lines, {state:<8} {name:<18} {median:6.1f} ms")
                editor.end()


if __name__ == "__main__":
    main()
