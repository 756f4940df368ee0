"""A lecturer's console in Chromium, and a hall's computer for it to switch."""

import secrets
import time

import numpy as np
import socketio

from app.campus import bookings, halls
from engine.bus import messages as m
from tests.support.servers import until

WATCH_MICROPHONES = """
    window.tracks = [];
    const open = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
    if (open) navigator.mediaDevices.getUserMedia = async (wanted) => {
        const stream = await open(wanted);
        tracks.push(...stream.getTracks());
        return stream;
    };
"""


class Console:
    def __init__(self, server, page, url=None, course=None):
        self.server, self.page, self.course = server, page, course or server.own_course()
        self.audio_frames = 0
        page.on("websocket", lambda socket: socket.on("framesent", self._count))
        page.add_init_script(WATCH_MICROPHONES)
        server.sign_in(page, server.lecturer_of(self.course), url)
        page.locator("main a.primary").click()

    def _count(self, frame):
        self.audio_frames += isinstance(frame, bytes)

    def tap(self, name):
        self.page.get_by_role("button", name=name).click()

    def end(self):
        self.tap("End the lecture")
        self.tap("End it now")

    def listens(self):
        return self.page.evaluate("tracks.some((track) => track.readyState === 'live')")

    def start(self):
        opened = len(self.server.sent(m.Open))
        self.tap("Start captions")
        self.stream = until(lambda: self.server.sent(m.Open)[opened:])[0].stream
        self.wait_for(0.3)
        return self

    def samples(self):
        """All that reached the engine, which must have no gap."""
        pcm = b""
        for audio in self.server.sent(m.Audio, self.stream):
            assert 2 * audio.offset <= len(pcm)
            pcm = pcm[: 2 * audio.offset] + audio.pcm
        return np.frombuffer(pcm, "<i2")

    def gaps(self):
        """The second at which each stretch begins that never came, and is to be marked."""
        found, reached = [], 0
        for audio in self.server.sent(m.Audio, self.stream):
            if audio.offset > reached:
                found.append(reached / 16_000)
            reached = max(reached, audio.offset + len(audio.pcm) // 2)
        return found

    def seconds(self):
        return len(self.samples()) / 16_000

    def wait_for(self, more_seconds):
        wanted = self.seconds() + more_seconds
        until(lambda: self.seconds() >= wanted)


class Hall:
    """Booked for the next two minutes. `orders` holds whether its computer was told to capture."""

    def __init__(self, server):
        self.course, self.orders = server.own_course(), []
        key, now = secrets.token_hex(8), int(time.time())
        with server.database() as db:
            hall = halls.create_hall(db, f"Hall {key}")
            db["halls"].update(hall.id, {"key_hash": halls.hash_key(key)})
            bookings.create_booking(db, self.course.id, hall.id, now, now + 120)
        computer = socketio.Client(reconnection=False)
        computer.on("order", lambda order: self.orders.append(order["capture"]), "/hall")
        computer.connect(server.url, auth={"key": key, "name": "hall-computer"}, namespaces=["/hall"])
