"""A reader that does nothing unless told to, and a lecture for it to read."""

import json
import socket

import requests
import websocket

from tests.support.harness import line


def open_socket(server, query="", **options):
    address = f"{server.url.replace('http', 'ws')}/socket.io/?EIO=4&transport=websocket{query}"
    raw = websocket.create_connection(address, timeout=20, skip_utf8_validation=True, **options)
    assert raw.recv().startswith('0{"sid"')
    return raw


def close_code(raw):
    while (received := raw.recv_data(control_frame=True))[0] != websocket.ABNF.OPCODE_CLOSE:
        pass
    return int.from_bytes(received[1][:2])


class Lecture:
    def __init__(self, server):
        self.server, self.course = server, server.own_course()
        self.stream, self.link = server.start_lecture(self.course), f"{server.url}/j/{self.course.code}"
        self.cookie = f"courses={requests.get(self.link, allow_redirects=False).cookies['courses']}"

    def say(self, ids, padding=0):
        self.server.caption(self.stream, *(line(id, f"Line {id}." + " Yes." * padding) for id in ids))

    def reader(self, **wish):
        reader = Reader(self)
        reader.follow(**wish)
        return reader


class Reader:
    def __init__(self, lecture, cookie=None):
        options = {
            "sockopt": [(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)],
            "cookie": cookie or lecture.cookie,
        }
        self.raw = open_socket(lecture.server, "&reader=1", **options)
        self.port, self.captions, self.events = self.raw.sock.getsockname()[1], [], []
        # In another process, the live log may be ahead of the message queue. In one, a repeat is a fault.
        self._awaits_answer, self._drops_repeats = False, "--processes" in lecture.server.options
        self.raw.send(f"40/read,{json.dumps({'course': lecture.course.id})}")
        self.admission = self.raw.recv()

    @property
    def ids(self):
        return [caption["id"] for caption in self.captions]

    def follow(self, **wish):
        self._awaits_answer = True  # which holds the captions that come before it
        self.raw.send(f"42/read,1{json.dumps(['follow', wish])}")
        while not (packet := self.receive()).startswith("43"):
            pass
        [self.answer] = json.loads(packet.removeprefix("43/read,1"))
        self.captions += self.answer["captions"]
        self._awaits_answer = False

    def resume(self, earlier):
        lecture, after = earlier.answer["status"]["lecture"], max(each["seq"] for each in earlier.captions)
        self.follow(lecture=lecture, after=after)

    def receive(self):
        packet = self.raw.recv()
        if not packet:
            raise websocket.WebSocketConnectionClosedException
        if packet == "2":
            self.raw.send("3")
        elif packet.startswith("42"):
            name, payload = json.loads(packet.removeprefix("42/read,"))
            self.events.append((name, payload))
            if name == "missed":
                self._awaits_answer = True
            elif name == "caption" and not self._awaits_answer and not self._is_repeat(payload):
                self.captions.append(payload)
        return packet

    def _is_repeat(self, caption):
        return self._drops_repeats and any(
            (each["lang"], each["id"]) == (caption["lang"], caption["id"]) and each["seq"] >= caption["seq"]
            for each in self.captions
        )

    def read_until(self, id):
        while id not in self.ids[-1:]:
            self.receive()

    def next_event(self, name):
        while not (self.receive().startswith("42") and self.events[-1][0] == name):
            pass
        return self.events[-1][1]

    def read_to_the_end(self):
        try:
            while True:
                self.receive()
        except (websocket.WebSocketConnectionClosedException, ConnectionResetError):
            pass
