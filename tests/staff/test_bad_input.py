"""Walks every route with a body that is too large, and with nonsense in each field that the route reads."""

import io
import re

import pytest
from werkzeug.datastructures import ImmutableMultiDict

from app.core.database import insert
from app.core.files.subprocesses import LARGEST_FILE_MB, MEGABYTE
from app.core.security import LARGEST_REQUEST, limiter
from app.features.quality import tasks
from app.features.study.surveys import store
from tests.archive.lectures import keep, translation
from tests.campus.test_roles import FORM, World
from tests.support.harness import line

USUAL = FORM | {
    **{"date": "2027-01-05", "day": "2027-01-04", "weeks": "2", "lines": "5", "lecture": "1", "q": "step"},
    **{"starts_on": "2027-10-01", "ends_on": "2028-02-01", "kind": "direct", "id": "1", "page": "1"},
    **{"from": "en", "to": "de", "into": "de", "translation": "Genommen", "seen": "A step.", "reason": "No."},
    **{"held_at": "2027-01-03T10:00", "size": "100", "up": "true", "action": "hide", "mode": "open"},
    **{"for": "now", "message": "Please.", "format": "txt", "first": "0", "last": "1", "level": "0"},
    **{"item": "1", "skip": "", "text_en": "Taken", "title_en": "Taken", "receipt": "a" * 32},
}
SPECIAL = {
    "staff_courses.book": {"start": "10:00", "end": "11:00"},
    "surveys.create": {"kind": "poll"},
    "surveys.question": {"kind": "choice", "options_en": "Yes\nNo"},
    "content.page": {"option_0": "Yes", "option_1": "No", "correct": "0"},
}


def nonsense(usual):
    if re.match(r"\d{4}-", usual):
        return ["", "0001-01-01" + usual[10:], "9999-12-31" + usual[10:]]
    return ["", "\0<\u202e²", "9" * 30, "-1" if usual.isdigit() else "[" * 20_000]


class Fields(ImmutableMultiDict):
    """Notes which fields a route asks for."""

    asked = set()  # noqa: RUF012

    def __getitem__(self, name):
        self.asked.add(name)
        return super().__getitem__(name)

    def getlist(self, name, type=None):
        self.asked.add(name)
        return super().getlist(name, type)


class FullWorld(World):
    """With a row behind each id in an address, so that requests get as far as their fields."""

    def __init__(self, data):
        super().__init__(data)
        db, course, self.admin = self.db, self.course, self.people["administrator"]
        said = (line(0, "A step."), line(1, "Another step."), translation(1, "Ein Schritt."))
        lecture = keep(db, course, *said, user_id=self.admin.user.id)
        insert(db, "rating_permissions", lecture_id=lecture.id, given_at=0)
        rated = [tasks.Line(None, 1, "en", "A step.", ["Ein Schritt."])]
        task_id = tasks.create_task(db, "Task", "direct", "de", ["A"], rated, 0)
        insert(db, "decks", course_id=course.id, name="Deck", lang="en", pages=1, ratio=1.5, uploaded_at=2e9)
        insert(db, "slide_pages", deck_id=1, lang="en", page=1, text="Steps")
        insert(db, "slide_plans", deck_id=1)
        insert(db, "terms", course_id=course.id, text="step", key="step")
        insert(db, "chats", course_id=course.id, mode="open")
        message = {"author": "student", "lang": "en", "text": "Why?", "state": "shown", "question": 1}
        insert(db, "chat_messages", course_id=course.id, sent_at=int(self.campus.clock.now), **message)
        insert(db, "cut_requests", lecture_id=lecture.id, receipt_hash="", asked_at=0)
        db.execute("UPDATE surveys SET at_term_end = 0")
        db.conn.commit()
        db.conn.backup(self.snapshot)
        self.changes = db.conn.total_changes
        self.values |= {
            "lecture_id": lecture.id,
            "token": tasks.get_task(db, task_id).token,
            "code": store.survey_where(db, "kind = 'questionnaire'").code,
        }

    def requests(self):
        for rule in self.campus.app.url_map.iter_rules():
            path = rule.build({name: self.values.get(name, 1) for name in rule.arguments})[1]
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
                yield rule.endpoint, method, path

    def send(self, method, path, fields):
        if self.db.conn.total_changes != self.changes:
            self.restore()
            self.changes = self.db.conn.total_changes
        limiter.reset()
        self.admin.http._cookies = dict(self.cookies["administrator"])
        form = fields | {"csrf_token": self.tokens["administrator"]}
        where = {"data": form} if method == "POST" else {"query_string": fields}
        return self.admin.http.open(path, method=method, headers={"Accept": "application/json"}, **where)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return FullWorld(tmp_path_factory.mktemp("data"))


@pytest.mark.parametrize(
    ("who", "size"),
    [("student", LARGEST_REQUEST + 1), ("administrator", (LARGEST_FILE_MB + 2) * MEGABYTE)],
)
def test_a_body_that_is_too_large_is_refused_unread(world, who, size):
    for _endpoint, method, path in world.requests():
        if method == "POST":
            body = io.BytesIO(b"--")
            response = world.people[who].http.post(
                path,
                content_type="multipart/form-data; boundary=x",
                environ_overrides={"wsgi.input": body, "CONTENT_LENGTH": str(size)},
            )
            turned_away = response.status_code == 403 or response.location
            assert body.tell() == 0, path
            assert (
                (who == "student" and turned_away)
                or "more data than" in response.text
                or (f"at most {LARGEST_FILE_MB} MB" in response.text)
            ), path


def test_nonsense_in_a_field_breaks_no_route(world, monkeypatch):
    monkeypatch.setattr(world.campus.app.request_class, "parameter_storage_class", Fields)
    monkeypatch.setattr("app.campus.accounts.users.off_loop", lambda *_arguments: "")  # hashing takes 0.1 s
    broken, tried = [], 0
    for endpoint, method, path in world.requests():
        usual = USUAL | SPECIAL.get(endpoint, {})
        Fields.asked.clear()
        world.send(method, path, usual)
        for name in sorted(Fields.asked - {"csrf_token", "form_id"}):
            for value in nonsense(usual.get(name, "1")):
                tried += 1
                response = world.send(method, path, usual | {name: value})
                if method == "POST" and response.status_code == 303:  # its page must still open
                    response = world.admin.get(response.location if response.location != "/" else path)
                if response.status_code >= 500 or len(str(response.headers)) > 4096:
                    broken.append(f"{method} {path} {name}={value[:20]!r}: {response.status_code}")
    assert tried > 500
    assert not broken, "\n".join(broken)


def test_a_deeply_nested_heartbeat_is_refused(world):
    assert world.people["student"].http.post("/c/1/visit", data='{"x":' + "[" * 1000).status_code == 400


def test_a_large_form_is_read_whole_unless_it_has_too_many_fields(world):
    texts = {"en": "", "de": "ä" * 30_000, "zh": "课" * 30_000}
    assert world.send("POST", "/staff/texts/privacy", texts).status_code == 303
    assert texts["zh"] in world.admin.get("/staff/texts").text
    assert world.send("POST", "/counted", dict.fromkeys(map(str, range(10_000)), "")).status_code == 413
