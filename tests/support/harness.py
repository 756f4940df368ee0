"""An app on a clock that the test moves, with the test in the engine's place."""

import re
from dataclasses import dataclass, field

from werkzeug.security import generate_password_hash

from app.campus import bookings, courses, halls
from app.campus.accounts import users
from app.core.context import Services, service
from app.core.scheduler import Scheduler
from app.core.settings import Settings
from app.factory import create_app, start
from app.lectures import consent
from app.lectures.audio import AudioStore
from app.live.sessions import Sessions
from engine.bus import messages as m
from engine.caption import Caption

PASSWORD = "correct horse battery"
PASSWORD_HASH = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
MONDAY_TEN = 1_799_053_200  # 2027-01-04 10:00 in Berlin
PAIRS = [("en", "de"), ("en", "fr"), ("en", "ar"), ("en", "zh"), ("de", "en"), ("de", "fr")]
READY = m.Ready("tiny", "cpu", ("en", "de", "zh"), tuple(m.RouteInfo(*pair, ("t5",)) for pair in PAIRS), 99)
SECOND = bytes([0, 16]) * 16_000


def line(id, text, *, final=True, lang="en", **fields):
    fields = {"stable": len(text), "start": 2.0 * id, "end": 2.0 * id + 2} | fields
    return Caption(lang=lang, id=id, text=text, final=final, **fields)


def csrf_token(html):
    return re.search(r'(?:name="csrf_token" value|data-csrf)="([^"]+)"', html)[1]


@dataclass
class Clock:
    """It creeps, as no two readings of a real one are equal."""

    now: float = MONDAY_TEN

    def __call__(self):
        self.now += 1e-6
        return self.now


@dataclass
class ScriptedBus:
    commands: list = field(default_factory=list)

    def start(self, on_event):
        self.emit = on_event

    def send(self, command):
        self.commands.append(command)

    def stop(self):
        pass

    def sent(self, kind):
        return [command for command in self.commands if isinstance(command, kind)]

    @property
    def stream(self):
        return self.sent(m.Open)[-1].stream

    def caption(self, *captions):
        for caption in captions:
            self.emit(m.Captioned(self.stream, caption))


class Socket:
    def __init__(self, campus, namespace, auth, http=None):
        self.namespace, self._received = namespace, []
        socketio = campus.app.extensions["socketio"]
        self.client = socketio.test_client(campus.app, namespace, auth=auth, flask_test_client=http)

    @property
    def connected(self):
        return self.client.is_connected(self.namespace)

    def ask(self, event, *arguments, **payload):
        return self.client.emit(event, *(arguments or [payload]), namespace=self.namespace, callback=True)

    def got(self, event):
        self._received += self.client.queue
        self.client.queue.clear()
        return [message["args"][0] for message in self._received if message["name"] == event]

    def last(self, event):
        return self.got(event)[-1]

    def audio(self, offset, pcm=SECOND):
        return self.ask("audio", run=self.last("order").get("run", ""), offset=offset, pcm=pcm)

    def leave(self):
        self.client.disconnect(self.namespace)


class Browser:
    """One person's cookies."""

    def __init__(self, campus, user=None):
        self.campus, self.user, self.http = campus, user, campus.app.test_client()
        if user:
            assert self.post("/sign-in", email=user.email, password=PASSWORD).status_code == 303

    def get(self, path, **options):
        return self.http.get(path, **options)

    def post(self, path, **form):
        return self.http.post(path, data={"csrf_token": self.token(), **form})

    def token(self):
        return csrf_token(self.get("/sign-in").text)

    def join(self, course):
        assert self.get(f"/j/{course.code}").status_code == 302
        return self

    def read(self, course, **wish):
        socket = Socket(self.campus, "/read", {"course": course.id}, self.http)
        if socket.connected:
            socket.answer = socket.ask("follow", **wish)
        return socket

    def console(self, course, name="first-console"):
        auth = {"course": course.id, "csrf": self.token(), "name": name}
        socket = Socket(self.campus, "/console", auth, self.http)
        if socket.connected:
            socket.ask("ready")
        return socket


class Campus:
    def __init__(self, data, clock=None, ready=True, **settings):
        self.data, self.clock, self.bus = data, clock or Clock(), ScriptedBus()
        self.app = create_app(Settings(data=data, timezone="Europe/Berlin", **settings), self.bus, self.clock)
        self.db, self.sessions = self.service(Services).db, self.service(Sessions)
        self.audio = self.service(AudioStore)
        start(self.app)
        self.wait(0)
        if ready:
            self.bus.emit(READY)

    def restarted(self):
        return Campus(self.data, self.clock)

    def service(self, kind):
        return self.call(service, kind)

    def call(self, function, *arguments):
        """As the app's own code would."""
        with self.app.app_context():
            return function(*arguments)

    def wait(self, seconds):
        self.clock.now += seconds
        self.service(Scheduler).tick()
        self.service(Scheduler).join()

    def person(self, name, role="lecturer"):
        email = f"{name}@example.edu"
        user = users.user_by_email(self.db, email)
        return Browser(self, user or users.create_user(self.db, email, name, role, PASSWORD_HASH))

    def visitor(self):
        return Browser(self)

    def course(self, lecturer, title="Linear Algebra", auto_start=False, **columns):
        course = courses.create_course(self.db, title, "en", lecturer.user.id)
        consent.allow_automatic_start(self.db, lecturer.user.id, course.id, auto_start)
        if columns:
            self.db["courses"].update(course.id, columns)
        return courses.get_course(self.db, course.id)

    def hall(self, name="Audimax"):
        hall = halls.create_hall(self.db, name)
        self.db["halls"].update(hall.id, {"key_hash": halls.hash_key(f"key of {name}")})
        return hall

    def book(self, course, hall, in_minutes=0, minutes=90):
        starts_at = int(self.clock.now) + 60 * in_minutes
        return bookings.create_booking(self.db, course.id, hall.id, starts_at, starts_at + 60 * minutes)

    def hall_computer(self, hall, name="hall-computer", **auth):
        socket = Socket(self, "/hall", {"key": f"key of {hall.name}", "name": name, **auth})
        if socket.connected:
            socket.ask("ready")
        return socket

    def stored_bytes(self, pattern="**/*"):
        return b"".join(path.read_bytes() for path in self.data.glob(pattern) if path.is_file())
