"""Readers who stop reading, come and go, or have no WebSocket."""

import random
import socket

import requests
import socketio

from app.core.transport.internals import MOST_UNPOLLED
from tests.scale.clients import Lecture, Reader
from tests.support.servers import until


def test_a_reader_that_stops_reading_is_dropped_and_catches_up(server):
    lecture = Lecture(server)
    stalled, attentive = lecture.reader(), lecture.reader()
    for id in range(300):
        lecture.say([id], padding=200)
        attentive.read_until(id)
    assert attentive.ids == list(range(300))

    stalled.read_to_the_end()
    assert 0 < len(stalled.ids) < 100  # what the kernel had taken: a third of it at most
    returned = Reader(lecture)
    returned.resume(stalled)  # an answer many times the size of any buffer on its way
    lecture.say([300])
    returned.read_until(300)
    assert stalled.ids + returned.ids == list(range(301))


def test_captions_wait_in_order_behind_a_long_answer(server):
    lecture = Lecture(server)
    reader, witness = lecture.reader(), lecture.reader()
    for id in range(50):
        lecture.say([id], padding=800)
        reader.read_until(id)
        witness.read_until(id)
    reader.raw.send('42/read,1["history",{"before":50}]')
    reader.raw.sock.recv(1, socket.MSG_PEEK)  # the answer is under way
    lecture.say(range(50, 60))
    witness.read_until(59)
    assert reader.receive().startswith("43")
    reader.read_until(59)
    assert reader.ids == list(range(60))


def test_a_flapping_reader_gets_every_line_once_and_in_order(server):
    lecture, chance = Lecture(server), random.Random(1)
    reader = lecture.reader()
    lecture.say([0])
    reader.read_until(0)
    said = 1
    for _flap in range(20):
        reader.raw.shutdown()
        lecture.say(range(said, said := said + chance.randint(1, 30)))  # while it is connecting again
        earlier, reader = reader, Reader(lecture)
        reader.captions = earlier.captions
        reader.resume(earlier)
        reader.read_until(said - 1)
    assert reader.ids == list(range(said))


def test_long_polling_works_and_so_does_an_upgrade_from_it(server):
    lecture = Lecture(server)
    for id, transports in enumerate((["polling"], ["polling", "websocket"])):
        client, got = socketio.Client(reconnection=False), []
        client.on("caption", got.append, "/read")
        auth, headers = {"course": lecture.course.id}, {"Cookie": lecture.cookie}
        client.connect(server.url, headers, auth, transports, ["/read"], wait_timeout=20)
        client.call("follow", {}, "/read")
        lecture.say([id])
        assert (until(got.copy)[0]["id"], client.transport()) == (id, transports[-1])
        client.eio.disconnect(abort=True)


def test_a_reader_that_stops_polling_is_dropped(server):
    lecture, http = Lecture(server), requests.Session()
    address = f"{server.url}/socket.io/?EIO=4&transport=polling"
    address += "&sid=" + http.get(address, headers={"Cookie": lecture.cookie}).text.split('"')[3]
    for packet in (f'40/read,{{"course":{lecture.course.id}}}', '42/read,1["follow",{}]'):
        assert http.post(address, packet).ok
    attentive = lecture.reader()
    lecture.say(range(MOST_UNPOLLED + 1))
    attentive.read_until(MOST_UNPOLLED)
    until(lambda: http.post(address, "3").status_code == 400, seconds=5)  # long before a ping could tell
