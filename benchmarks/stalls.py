"""How long each page takes, and holds the event loop: `python -m benchmarks.stalls DIR`.

DIR is a copy of what `benchmarks.archive` or `benchmarks.study` has filled: this adds a campus's
timetable to it, and deletes from it. While the loop is held, no hall gets captions.
"""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import functools
import json
import random
import sys
from pathlib import Path

from app.campus import courses, halls
from app.campus.rights import RightsChanged
from app.core import scrubbing
from app.core.database import insert
from app.core.events import publish
from app.core.scheduler import Scheduler
from app.core.transport.process import shorten_pauses
from app.lectures.consent import Choices
from app.live import control
from benchmarks.holds import holds
from engine.bus import messages as m
from engine.caption import Word
from tests.support.harness import MONDAY_TEN, Campus, Clock, line

COURSES, HALLS, WEEKS = 1400, 200, 15
LINES, READERS = 5000, 1000


def add_timetable(site):
    db, ada = site.db, site.person("ada")
    with db.atomic():
        halls = [site.hall(f"Room {number}") for number in range(HALLS)]
        for number in range(db["courses"].count, COURSES):
            site.course(ada, f"Course {number}")
        for number, course in enumerate(db["courses"].rows):
            names = {"email": f"{number}@example.edu", "name": f"Lecturer {number}"}
            user_id = insert(db, "users", role="lecturer", **names)
            db.execute("DELETE FROM course_members WHERE course_id = ?", [course["id"]])
            courses.add_member(db, course["id"], user_id, "lecturer")
            db.execute("UPDATE lectures SET user_id = ? WHERE course_id = ?", [user_id, course["id"]])
            for week in range(WEEKS):
                days = 7 * week + number // HALLS
                site.book(courses.get_course(db, course["id"]), halls[number % HALLS], days * 24 * 60)


def long_lecture(site, lecturer):
    """A running one with readers, and its words as varied as those of real speech."""
    course, chance = site.course(lecturer, "Long"), random.Random(1)
    console, student = lecturer.console(course), site.visitor().join(course)
    console.ask("start", keep_text=True)
    student.read(course, lang="de")
    for id in range(LINES):
        said = [f"w{int(20_000 ** chance.random())}" for _word in range(14)]
        words = tuple(Word(f" {each}", 2.0 * id, 2.0 * id + 2, 0.9) for each in said)
        translated = line(id, " ".join(said).replace("w", "d"), lang="de", source="en")
        site.bus.caption(line(id, " ".join(said), words=words), translated)
    return course, console, site.sessions.running(course.id).lecture.id


def measure_lectures(site, admin):
    figures, (course, console, lecture_id) = {}, long_lecture(site, admin)
    cut = functools.partial(admin.post, f"/teach/{course.id}/edit/{lecture_id}/cut")

    def end():
        console.ask("stop")
        site.bus.emit(m.Closed(f"lecture-{lecture_id}"))
        site.service(Scheduler).join()

    figures["cutting 2,000 lines of a running lecture"] = holds(lambda: cut(first=0, last=1999))
    figures[f"ending a lecture of {LINES:,} lines"] = holds(end)
    figures["cutting 2,000 lines of it in both stores"] = holds(lambda: cut(first=2000, last=3999))
    figures["dropping its live log"] = holds(lambda: site.wait(16 * 60))
    figures["deleting it"] = holds(lambda: admin.post(f"/c/{course.id}/lectures/{lecture_id}/delete"))
    course, console, lecture_id = long_lecture(site, admin)
    end()
    site.wait(16 * 60)
    figures["deleting it uncut"] = holds(lambda: admin.post(f"/c/{course.id}/lectures/{lecture_id}/delete"))
    student = site.visitor().join(course)
    for _reader in range(READERS):
        student.read(course)
    for (course_id, user_id), hall in zip(
        site.db.execute("SELECT course_id, user_id FROM course_members").fetchall(),
        halls.all_halls(site.db),
        strict=False,
    ):
        running = courses.get_course(site.db, course_id)
        site.call(
            functools.partial(
                control.begin, running, [user_id], "en", Choices(), "a-browser", hall_id=hall.id
            )
        )
    figures[f"checking all rights with {HALLS} lectures"] = holds(lambda: site.call(publish, RightsChanged()))
    figures[f"a new code for {READERS:,} readers"] = holds(
        lambda: (admin.post(f"/teach/{course.id}/code"), site.service(Scheduler).join())
    )
    return figures


def measure(data):
    site = Campus(data, Clock(MONDAY_TEN + 70 * 24 * 3600))
    if not site.db["bookings"].count:
        add_timetable(site)
    admin, figures = site.person("admin", "administrator"), {}
    sql = "SELECT course_id, min(id), user_id FROM lectures GROUP BY course_id LIMIT 4"
    (course_id, lecture_id, _user), *others = site.db.execute(sql).fetchall()
    shorten_pauses()
    figures["the first tick"] = holds(lambda: site.wait(1))
    figures["a tick"] = holds(lambda: site.wait(1))
    figures["a tick with the minute's work"] = holds(lambda: site.wait(61))
    values = {"course_id": course_id, "lecture_id": lecture_id, "slug": "room-1", "name": "lectures"}
    values |= {"view": "overlay", "kind": "csv", "who": "staff"}
    for rule in site.app.url_map.iter_rules():
        if "GET" in rule.methods:
            path = rule.build({name: values.get(name, 1) for name in rule.arguments})[1]
            if admin.get(path).status_code == 200:  # which also compiles its templates
                figures[path] = holds(functools.partial(admin.get, path))
    withdrawing = site.person("withdrawing")
    courses.add_member(site.db, others[2][0], withdrawing.user.id, "lecturer")
    site.db.execute("UPDATE lectures SET user_id = ? WHERE user_id = ?", [withdrawing.user.id, others[2][2]])
    for who, path in (
        (admin, f"/c/{course_id}/lectures/{lecture_id}/delete"),
        (admin, f"/staff/courses/{others[0][0]}/delete"),
        (admin, f"/staff/people/{others[1][2]}/delete"),
        (withdrawing, f"/teach/consent/{others[2][0]}/text/withdraw"),
        (admin, f"/staff/halls/{site.db.execute('SELECT max(id) FROM halls').fetchone()[0]}/delete"),
    ):
        figures[path] = holds(functools.partial(who.post, path))
    figures["scrubbing the database"] = holds(lambda: site.wait(scrubbing.EVERY_S))
    figures |= measure_lectures(site, admin)
    return dict(sorted(figures.items(), key=lambda item: -item[1]["held"]))


if __name__ == "__main__":
    for name, figure in measure(Path(sys.argv[1])).items():
        print(json.dumps({"what": name, **figure}))
