"""What the field study costs: `python -m benchmarks.study fill DIR [COURSES]`, then `... time DIR`.

`fill` takes made-up visits and answers through the same steps as real ones: 15 weeks with a lecture of
each course, 48 visits on average, and an exit poll after one visit in ten. 1,400 courses make a million.
It prints for how long each closing held the event loop.
"""

import json
import random
import secrets
import sys
import time
from datetime import datetime
from pathlib import Path

from app.core.database import insert
from app.core.transport.process import shorten_pauses
from app.features.study import closing, usage
from app.features.study.conditions import VERSION, Conditions
from app.features.study.surveys import answers, store
from app.features.study.terms import present_term
from app.features.study.visits import OpenLecture, Visit
from benchmarks.holds import holds
from benchmarks.pages import median_ms
from tests.support.harness import Campus, Clock

WEEK = 7 * 24 * 3600
FIRST_MONDAY = datetime.fromisoformat("2026-10-19T10:00+02:00").timestamp()
LANGUAGES, SHARES = ("de", "en", "zh", "fr", "ar", "uk"), (30, 40, 15, 7, 5, 3)
chance = random.Random(7)


def made_up_visit(delay):
    [lang] = chance.choices(LANGUAGES, SHARES)
    view = "transcript" if lang == "de" else chance.choice(("both", "both", "translation"))
    start = chance.randrange(25)
    minutes = min(chance.expovariate(1 / 45), 90 - start) if chance.random() < 0.85 else 0.5
    present = (1 << int(minutes)) - 1 << start + 1
    return Visit(lang, view, 75 * minutes, 60 * minutes, delay * chance.uniform(0.8, 1.6), present)


def answer(site, survey, questions, setting, mean):
    given = {"level": "0" if setting.lang == "de" or chance.random() < 0.2 else chance.choice("123")}
    for question in questions:
        if question.kind == "scale":
            given[str(question.id)] = str(min(max(round(chance.gauss(mean, 1)), 1), 5))
        elif question.kind == "choice":
            given[str(question.id)] = str(chance.randrange(3))
        elif chance.random() < 0.3:
            given[str(question.id)] = f"Made-up comment number {chance.randrange(10**6)}, of a usual length."
    answers.add_to_pool(site.db, survey, present_term().id, setting, given, secrets.token_hex(), 0)


def hold_lecture(site, course, hall, poll, questions):
    now, delay = site.clock.now, chance.lognormvariate(0.3, 0.5)
    columns = {"lang": "de", "state": "ended", "keep_text": 0, "keep_audio": 0, "sender": "hall"}
    columns |= {"course_id": course.id, "hall_id": hall.id, "started_at": now, "ended_at": now + 5400}
    conditions = Conditions({VERSION}, {"whisper-small (cpu)"}, {"de→en: opus-mt-de-en"})
    if delay > 3:
        conditions.add_trouble("longer_steps", 40 * delay)
    visits = {str(number): made_up_visit(delay) for number in range(chance.randint(2, 94))}
    lecture_id = insert(site.db, "lectures", **columns)
    usage.close_lecture(
        site.db, OpenLecture(lecture_id, course.id, hall.id, "de", now, now, now + 5400, conditions, visits)
    )
    for visit in list(visits.values())[::10]:
        setting = answers.Setting(conditions.setup, course.id, hall.id, visit.delay_band, visit.lang)
        answer(site, poll, questions, setting, 4.6 - 0.35 * visit.delay)
    return len(visits)


def fill(data, course_count=1400):
    site = Campus(data, Clock(FIRST_MONDAY))
    ada, visits, closings = site.person("ada"), 0, []

    def close_after(seconds):
        site.clock.now += seconds
        closings.append(holds(lambda: site.call(closing.release_what_is_due)))

    with site.app.app_context():
        with site.db.atomic():
            halls = [site.hall(f"Hall {number}") for number in range(int(course_count) // 7 + 1)]
            courses = [site.course(ada, f"Course {number}") for number in range(int(course_count))]
        poll, questionnaire = store.staff_surveys(site.db)
        for _week in range(15):
            with site.db.atomic():
                questions = store.questions_of(site.db, poll.id)
                for number, course in enumerate(courses):
                    visits += hold_lecture(site, course, halls[number // 7], poll, questions)
            close_after(WEEK)
        with site.db.atomic():
            questions = store.questions_of(site.db, questionnaire.id)
            for course in chance.choices(courses, k=4 * len(courses)):
                answer(site, questionnaire, questions, answers.Setting(course=course.id), 3.6)
        close_after(3 * WEEK)
    size = (data / "audimax.db").stat().st_size
    return {"visits": visits, "closing each week, then the term": closings, "MB": size // 10**6}


def measure(data):
    site = Campus(data, Clock(FIRST_MONDAY + 18 * WEEK))
    analyst, ada, student = site.person("analyst", "analyst"), site.person("ada"), site.visitor()
    figures = {}
    quick = ("", "?of=lang:en", "?of=hall:2", "?of=course:2", "/report", "/tables/courses", "/lectures/2")
    for path in (*quick, "/tables/courses.csv", "/tables/lectures.csv", "/evaluation.xlsx"):

        def fetch(path=path):
            assert analyst.get(f"/staff/evaluation{path}").status_code == 200

        figures[path or "the page"] = median_ms(fetch, 7 if path in quick else 1)
    course = site.course(ada, "Counted", access="public")
    ada.console(course).ask("start")
    lecture = site.sessions.running(course.id).lecture.id
    site.wait(120)
    beat = {"lecture": lecture, "open": 100, "visible": 90, "lang": "de", "view": "both", "delay": 1.5}
    beats = ({"id": f"{number:032x}"} | beat for number in range(5000))
    start = time.process_time()
    for each in beats:
        assert student.http.post(f"/c/{course.id}/visit", json=each).json["counted"]
    figures["a heartbeat, with the test client's share"] = round((time.process_time() - start) / 5, 2)
    figures["a tick that saves 5,000 visits"] = median_ms(lambda: site.wait(21), 5)
    site.db.execute("DELETE FROM courses WHERE id = ?", [course.id])
    return {"milliseconds": figures}


if __name__ == "__main__":
    step, folder, *more = sys.argv[1:]
    shorten_pauses()
    print(json.dumps({"fill": fill, "time": measure}[step](Path(folder), *more), indent=2))
