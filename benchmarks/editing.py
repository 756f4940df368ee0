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

from app.security import limiter
from app.transport.process import shorten_pauses
from tests.editing.desk import JSON, Desk, german
from tests.web.harness import Campus, line

ROUNDS = 9


def sentence(number):
    return " ".join(f"word{(number * 31 + place * 7) % 3000}" for place in range(12))


def prepare(data, count):
    campus = Campus(data)
    limiter.enabled = False
    ada = campus.person("ada")
    desk = Desk(campus, ada, campus.course(ada), keep_text=True)
    for number in range(3, count):
        text = sentence(number)
        campus.bus.caption(
            line(number, text), german(number, text), line(number, text, lang="fr", source="en")
        )
    student = campus.visitor().join(desk.course)
    for number in range(5, count, 10):
        desk.flag(student, number, "de", suggestion=sentence(number + 1))
    return desk, student


def requests(desk, student, ids):
    tokens = {person: person.token() for person in (desk.lecturer, student)}
    seen = desk.poll(lang="de")

    def post(person, path, **form):
        return person.http.post(path, data={"csrf_token": tokens[person], **form}, headers=JSON)

    def poll(**wish):
        return desk.lecturer.get(f"{desk.editor}/lines", query_string={"lang": "de", **wish})

    def correct():
        number = next(ids)
        return post(
            desk.lecturer, f"{desk.editor}/lines/{number}", lang="en", text="New.", seen=sentence(number)
        )

    def cut():
        number = next(ids)
        return post(desk.lecturer, f"{desk.editor}/cut", first=number, last=number)

    return {
        "open the editor": poll,
        "poll, nothing new": functools.partial(poll, cursor=seen["cursor"], stamp=seen["stamp"]),
        "flag": lambda: post(student, f"{desk.page}/lines/{next(ids)}/flag", lang="de"),
        "correct": correct,
        "cut": cut,
        "edits for notes": lambda: student.get(f"{desk.page}/edits"),
    }


def milliseconds(request):
    began = time.process_time()
    assert request().status_code == 200
    return 1000 * (time.process_time() - began)


def main():
    for count in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as data:
            (desk, student), ids = prepare(Path(data), count), itertools.count(100)
            shorten_pauses()  # as the server does
            for state in ("live", "archived"):
                for name, request in requests(desk, student, ids).items():
                    median = statistics.median(milliseconds(request) for _ in range(ROUNDS))
                    print(f"{count:>6} lines, {state:<8} {name:<18} {median:6.1f} ms")
                desk.end()


if __name__ == "__main__":
    main()
