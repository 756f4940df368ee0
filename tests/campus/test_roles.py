"""Walks every route and socket event under every role, against each feature's decisions.py."""

import importlib
import sqlite3
from pathlib import Path

import pytest

from app.campus import courses
from app.campus.accounts import users
from app.core.database import insert
from app.core.security import limiter
from tests.staff.decisions import EVENTS, EVERYBODY
from tests.support.harness import SECOND, Campus, Socket

ROUTES = {
    endpoint: allowed
    for path in Path(__file__).parents[1].glob("*/decisions.py")
    for endpoint, allowed in importlib.import_module(f"tests.{path.parent.name}.decisions").ROUTES.items()
}
WITHOUT_TOKEN = {"counting.heartbeat"}  # a token would tie the visit to a session
FORM = {
    **{"title": "Taken", "name": "Taken", "text": "Taken", "lang": "en", "access": "public", "use": "yes"},
    **{
        "email": "colleague@example.edu",
        "role": "administrator",
        "password": "a new password",
        "current": "x",
    },
    **{"hall": "audimax", "start": "2027-01-05T10:00", "end": "2027-01-05T11:00", "priority": "on"},
    **{"en": "Taken", "de": "", "zh": "", "token": "none"},
}


class World:
    def __init__(self, data):
        self.campus = campus = Campus(data)
        self.db = db = campus.db
        self.people = people = {
            name: campus.person(name, name if name in users.ROLE_NAMES else "lecturer")
            for name in (
                "administrator",
                "analyst",
                "lecturer",
                "colleague",
                "assistant",
                "substitute",
                "disabled",
            )
        }
        people |= {name: campus.visitor() for name in EVERYBODY - people.keys()}
        self.course, self.hall = campus.course(people["lecturer"]), campus.hall()
        campus.course(people["colleague"], "Another")
        courses.add_member(db, self.course.id, people["assistant"].user.id, "assistant")
        courses.add_member(db, self.course.id, people["disabled"].user.id, "lecturer")
        users.set_active(db, people["disabled"].user, False)
        booking_id = campus.book(self.course, self.hall, in_minutes=600)
        db["bookings"].update(booking_id, {"substitute_id": people["substitute"].user.id})
        people["student"].join(self.course)
        with people["campus_member"].http.session_transaction() as session:
            session["campus"] = True
        self.tokens = {name: person.token() for name, person in people.items()}
        self.cookies = {name: dict(person.http._cookies) for name, person in people.items()}
        kept = {
            "lang": "en",
            "state": "ended",
            "keep_text": 1,
            "keep_audio": 1,
            "started_at": 1,
            "ended_at": 2,
        }
        self.values = {
            "course_id": self.course.id,
            "booking_id": booking_id,
            "lecture_id": insert(db, "lectures", course_id=self.course.id, sender="hall", **kept),
            "user_id": people["assistant"].user.id,
            "slug": self.hall.slug,
            **{"view": "overlay", "purpose": "text", "kind": "csv", "who": "staff", "name": "imprint"},
        }
        self.snapshot = sqlite3.connect(":memory:")
        db.conn.backup(self.snapshot)

    def restore(self):
        self.snapshot.backup(self.db.conn)
        limiter.reset()
        for name, person in self.people.items():
            person.http._cookies = dict(self.cookies[name])

    def connect(self, name, namespace):
        """With all that this role can know."""
        key = f"key of {self.hall.name}" if name == "hall_computer" else "a guess"
        auth = {"course": self.course.id, "csrf": self.tokens[name], "name": f"{name}-device", "key": key}
        return Socket(self.campus, namespace, auth, self.people[name].http)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("data"))


def test_everything_has_a_decision(world):
    app = world.campus.app
    handlers = app.extensions["socketio"].server.handlers
    events = {f"{namespace}.{event}" for namespace in handlers for event in handlers[namespace]}
    assert {rule.endpoint for rule in app.url_map.iter_rules()} == ROUTES.keys(), "see decisions.py"
    assert {each for each in events if not each.endswith(".disconnect")} == EVENTS.keys(), "see decisions.py"


@pytest.mark.parametrize("endpoint", ROUTES)
def test_route(world, endpoint):
    for rule in world.campus.app.url_map.iter_rules(endpoint):
        path = rule.build({name: world.values.get(name, 1) for name in rule.arguments})[1]
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            admitted = set()
            for name, person in world.people.items():
                world.restore()
                changes = world.db.conn.total_changes
                form = FORM | {"csrf_token": world.tokens[name]} if method == "POST" else None
                response = person.http.open(path, method=method, data=form)
                assert response.status_code < 500, (method, path, name)
                assert b"form has expired" not in response.data
                if response.status_code == 403 or response.headers.get("Location", "").startswith("/sign-in"):
                    assert world.db.conn.total_changes == changes, f"{name} changed something at {path}"
                else:
                    admitted.add(name)
            assert admitted == ROUTES[endpoint], (method, path)


def test_no_form_works_without_its_token(world):
    world.restore()
    for rule in world.campus.app.url_map.iter_rules():
        if "POST" in rule.methods and rule.endpoint not in WITHOUT_TOKEN:
            path = rule.build({name: world.values.get(name, 1) for name in rule.arguments})[1]
            assert "form has expired" in world.people["administrator"].http.post(path, data=FORM).text, path


@pytest.mark.parametrize("decided", EVENTS)
def test_event(tmp_path, decided):
    world = World(tmp_path)
    (namespace, event), live, admitted = decided.split("."), world.campus.sessions, set()
    for name in world.people:
        own = world.connect("lecturer", "/console")
        if event != "start":
            assert own.ask("start") == {}
        socket = own if (name, namespace) == ("lecturer", "/console") else world.connect(name, namespace)
        running = live.running(world.course.id)
        payload = {"before": 0, "lang": "de", "take_over": True, "offset": 0, "pcm": SECOND}
        payload["run"] = running and running.stream.run
        if socket.connected and (event == "connect" or "error" not in socket.ask(event, **payload)):
            admitted.add(name)
        else:
            assert live.running(world.course.id) is running
            assert not running or running.stream.expected == 0
        own.ask("stop")
    assert admitted == EVENTS[decided]
