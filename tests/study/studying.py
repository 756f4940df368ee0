"""Lectures with visits and answers, and the figures as an analyst downloads them."""

import csv
import io
import re
import secrets

from app.features.study.surveys import store
from app.lectures.consent import Choices
from app.live import control
from tests.support.harness import csrf_token

DAY = 24 * 3600
LEVELS = {"native": 0, "other": 2}


class Lecture:
    def __init__(self, study, course, hall=None, **choices):
        self.campus, self.course = study.campus, course
        with self.campus.app.app_context():
            self.session = control.begin(
                course, [study.ada.user.id], "en", Choices(**choices), "a-browser", hall_id=hall and hall.id
            )
        self.id, self.student = self.session.lecture.id, self.campus.visitor().join(course)
        self.token = self.student.token()
        self.poll_url = f"/c/{course.id}/lectures/{self.id}/poll"

    def beat(self, id=None, visible=600, **values):
        beat = {"id": id or secrets.token_hex(16), "lecture": self.id, "open": visible, "visible": visible}
        beat |= {"lang": "de", "view": "both", **values}
        assert self.student.http.post(f"/c/{self.course.id}/visit", json=beat).json["counted"]
        return beat["id"]

    def visits(self, count, **values):
        return [self.beat(**values) for _ in range(count)]

    def post(self, path, **form):
        form["csrf_token"] = self.token
        return self.student.http.post(self.poll_url + path, data=form, headers={"Accept": "application/json"})

    def rate(self, group, *ratings, **values):
        """One visit and one exit poll for each rating, which is given to all its questions."""
        questions = store.questions_of(self.campus.db, 1)
        for rating in ratings:
            form = {f"q{question.id}": rating for question in questions}
            assert self.post("/1", visit=self.beat(**values), level=LEVELS[group], **form).json == {}

    def end(self):
        with self.campus.app.app_context():
            control.stop(self.session)
        self.campus.wait(1)


class Study:
    def __init__(self, campus, ada):
        self.campus, self.ada, self.analyst = campus, ada, campus.person("analyst", "analyst")
        self.questionnaire = store.survey_where(campus.db, "kind = 'questionnaire'")
        self.link = f"/s/{self.questionnaire.code}"

    def lecture(self, course, hall=None, lasted=600, **choices):
        lecture = Lecture(self, course, hall, **choices)
        self.campus.wait(lasted)
        return lecture

    def skip(self, days=7):
        for session in list(self.campus.sessions.all_running()):
            with self.campus.app.app_context():
                control.stop(session)
        for seconds in (3600, 60, 60, days * DAY - 3720):
            self.campus.wait(seconds)

    def end_term(self):
        self.skip(50)

    def question(self, words):
        questions = store.questions_of(self.campus.db, self.questionnaire.id)
        return next(f"q{each.id}" for each in questions if words in each.text["en"])

    def open_form(self, query=""):
        """Returns a function that sends it."""
        http = self.campus.visitor().http
        html = http.get(self.link + query).text
        hidden = {"csrf_token": csrf_token(html), "receipt": re.search(r'"receipt" value="(\w+)"', html)[1]}
        return lambda **form: http.post(self.link + query, data=hidden | form)

    def fill_in(self, group, **form):
        assert self.open_form()(level=LEVELS[group], **form).status_code == 303

    def page(self, path=""):
        return self.analyst.get(f"/staff/evaluation{path}").text

    def rows(self, name, of=""):
        response = self.analyst.get(f"/staff/evaluation/tables/{name}.csv?of={of}")
        if response.status_code == 404:
            return []
        return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))

    def column(self, name, heading="Visits", of=""):
        return {next(iter(row.values())): row[heading] for row in self.rows(name, of)}

    def summary(self, of=""):
        return self.rows("summary", of)[0]
