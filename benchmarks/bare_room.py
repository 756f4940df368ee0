"""Flask-SocketIO as it comes, with one room and nothing stored: what benchmarks/scale.py compares with."""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import sys

import gevent
from flask import Flask
from flask_socketio import SocketIO, emit, join_room
from gevent.fileobject import FileObjectPosix
from gevent.pywsgi import WSGIServer

from app.lectures.display import for_readers
from app.lectures.log import Entry
from engine.bus.messages import EVENTS, Captioned
from engine.processes import read_messages

app = Flask(__name__)
socketio = SocketIO(app, async_mode="gevent")


@app.route("/<path:_any>", methods=["GET", "POST"])
def page(_any):
    return '<input name="csrf_token" value="none">'


@socketio.on("ready", namespace="/console")
@socketio.on("start", namespace="/console")
def start(_wish):
    emit("order", {"lecture": 1, "run": ""})
    return {}


@socketio.on("follow", namespace="/read")
def follow(_wish):
    join_room("hall")
    return {"captions": []}


def relay():
    for seq, event in enumerate(read_messages(FileObjectPosix(0, "rb"), EVENTS)):
        if isinstance(event, Captioned):
            socketio.emit("caption", for_readers(Entry(seq, event.caption)), to="hall", namespace="/read")


if __name__ == "__main__":
    server = WSGIServer(("127.0.0.1", 0), app, log=None)
    server.start()
    print(f"Audimax is at http://127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
    gevent.spawn(relay).get()
