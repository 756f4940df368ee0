"""A reader process: it holds the sockets that the main process hands to it."""

# ruff: noqa: E402

from gevent import monkey

monkey.patch_all()

import os
import socket

import gevent

from app.core.settings import load_settings
from app.core.transport.http import WebServer
from app.core.transport.message_queue import Listener
from app.core.transport.process import log_to_stderr, shorten_pauses
from app.factory import create_reader_app
from app.live.reader_events import ReaderEvents
from app.live.reader_processes.lectures import MainLectures
from app.live.reader_processes.messages import LARGEST_HEAD, ORDERS
from engine.processes import Parent


def main(parent: Parent, channel: str, door: str) -> None:
    log_to_stderr()
    settings = load_settings()
    assert settings.redis_url
    queue = Listener(settings.redis_url, channel)
    app = create_reader_app(settings, queue)
    with app.app_context():
        lectures = MainLectures(queue, parent)
        ReaderEvents(lectures).register()
        server = WebServer(("127.0.0.1", 0), app, behind_proxy=False)  # never started: it listens nowhere
        server.update_environ()
        shorten_pauses()
        for task in (
            gevent.spawn(queue.run, lectures.tell_of_loss),
            gevent.spawn(lectures.keep_reporting),
            gevent.spawn(_take_connections, socket.socket(fileno=int(door)), server),
        ):
            task.link(lambda _task: os._exit(1))  # half a process would be worse than a new one
        for order in parent.messages(ORDERS):
            lectures.obey(order)


def _take_connections(door: socket.socket, server: WebServer) -> None:
    while True:
        head, descriptors, _flags, _address = socket.recv_fds(door, LARGEST_HEAD, 1)
        for descriptor in descriptors:
            gevent.spawn(server.take_over, socket.socket(fileno=descriptor), head)
