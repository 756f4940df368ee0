"""How long each page takes, and holds the event loop: `python -m benchmarks.stalls DIR`.

DIR is a copy of what `benchmarks.archive` or `benchmarks.study` has filled: this adds a campus's
timetable to it, and deletes from it. While the loop is held, no hall gets captions.
"""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import functools
import json
import sys
import time
from pathlib import Path

import gevent

from app.campus import courses
from app.core.database import OWED, insert
from app.core.transport.process import shorten_pauses
from tests.support.harness import MONDAY_TEN, Campus, Clock

COURSES, HALLS, WEEKS = 1400, 200, 15


def timed(action):
    """Milliseconds in all, and the longest that another greenlet had to wait."""
    held, working = 0.0, gevent.spawn(action)
    began = time.perf_counter()
    while not working.ready():
        before = time.perf_counter()
        working.join(0.002)
        held = max(held, time.perf_counter() - before)
    working.get()
    return {"ms": round(1000 * (time.perf_counter() - began)), "held": round(1000 * held)}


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


def measure(data):
    site = Campus(data, Clock(MONDAY_TEN + 70 * 24 * 3600))
    if not site.db["bookings"].count:
        add_timetable(site)
    admin, figures = site.person("admin", "administrator"), {}
    sql = "SELECT course_id, min(id), user_id FROM lectures GROUP BY course_id LIMIT 4"
    (course_id, lecture_id, _user), *others = site.db.execute(sql).fetchall()
    with site.app.app_context():  # while a lecture runs, nothing is rewritten
        admin.console(site.course(admin, "Running")).ask("start")
    shorten_pauses()
    figures["the first tick"] = timed(lambda: site.wait(1))
    figures["a tick"] = timed(lambda: site.wait(1))
    figures["a tick with the minute's work"] = timed(lambda: site.wait(61))
    values = {"course_id": course_id, "lecture_id": lecture_id, "slug": "room-1", "name": "lectures"}
    values |= {"view": "overlay", "kind": "csv", "who": "staff"}
    for rule in site.app.url_map.iter_rules():
        if "GET" in rule.methods:
            path = rule.build({name: values.get(name, 1) for name in rule.arguments})[1]
            if admin.get(path).status_code == 200:  # which also compiles its templates
                figures[path] = timed(functools.partial(admin.get, path))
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
        figures[path] = timed(functools.partial(who.post, path))
    Path(f"{data / 'audimax.db'}{OWED}").unlink(missing_ok=True)
    return dict(sorted(figures.items(), key=lambda item: -item[1]["held"]))


if __name__ == "__main__":
    for name, figure in measure(Path(sys.argv[1])).items():
        print(json.dumps({"what": name, **figure}))
