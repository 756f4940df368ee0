"""Guards app/core/transport/internals.py against new versions of the libraries that it reaches into."""

import inspect
import re

import gevent
import gevent.socket
import pytest
import socketio
from flask import Flask

from app.core.sockets import create_socketio
from app.core.transport import internals
from app.core.transport.http import WebServer
from app.core.transport.internals import Rooms
from tests.scale.clients import open_socket


@pytest.fixture
def hall():
    """Three clients of a server in this process, which runs while they wait."""
    app = Flask(__name__)
    with app.app_context():
        sockets = create_socketio(app).server
    web = WebServer(("127.0.0.1", 0), app, behind_proxy=False)
    web.start()
    web.url = f"http://127.0.0.1:{web.server_port}"
    clients = [open_socket(web, socket=gevent.socket.create_connection(web.address, 10)) for _ in range(3)]
    for raw in clients:
        raw.send("40")
        assert raw.recv().startswith("40")
    yield sockets, clients
    web.stop(timeout=0)
    sockets.shutdown()


def test_a_broadcast_is_framed_once_and_passes_no_queue(hall, monkeypatch):
    (sockets, clients), framed, frame = hall, [], internals.frame
    monkeypatch.setattr(internals, "frame", lambda message: framed.append(message) or frame(message))
    sockets.emit("caption", "Hello")
    assert framed == ['42["caption","Hello"]']
    assert [session.queue.qsize() for session in sockets.eio.sockets.values()] == [0, 0, 0]
    assert [raw.recv() for raw in clients] == framed * 3


def test_clients_that_have_left_leave_nothing_behind(hall):
    sockets, clients = hall
    for sid, _eio_sid in sockets.manager.get_participants("/", None):
        sockets.enter_room(sid, "hall")
    for raw in clients:
        raw.shutdown()
    with gevent.Timeout(10):
        while sockets.eio.sockets:
            gevent.sleep(0.01)
    held = [value for value in vars(sockets.manager).values() if isinstance(value, dict)]
    assert not sockets.environ and not any(inner for each in held for inner in each.values())


def test_leaving_clears_all_that_the_library_would():
    def touched(manager):
        return set(re.findall(r"self\.(\w+)", inspect.getsource(manager.basic_disconnect)))

    assert touched(socketio.Manager) - {"rooms"} <= touched(Rooms)
