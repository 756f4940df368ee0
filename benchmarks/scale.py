"""What one web host carries: `python -m benchmarks.scale [room] [joining] [halls] [processes] [requests]`."""

import http.client
import json
import os
import secrets
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import sync_playwright

from app.loadtest.run import Plan, measure
from tests.redis_server import RedisServer
from tests.scale.clients import Lecture
from tests.support.browsing import PHONE, Visitors, launch
from tests.support.servers import ScriptedServer

BARE_ROOM = ("-m", "benchmarks.bare_room")
THROUGH_REDIS = ("-m", "benchmarks.through_redis")


def report(name, figures):
    print(f"{name}: {json.dumps(figures)}", flush=True)


def room():
    report("Audimax", measure(Plan(5000, 20)))
    report("a bare Flask-SocketIO room", measure(Plan(5000, 20, program=BARE_ROOM)))


def joining():
    report("500 join 500", measure(Plan(500, 10, joiners=500)))
    report("500 join 5,000", measure(Plan(5000, 10, joiners=500)))


def with_redis(name, plan):
    with RedisServer() as redis:
        os.environ["AUDIMAX_REDIS_URL"] = redis.url
        report(name, measure(plan))
        del os.environ["AUDIMAX_REDIS_URL"]


def halls():
    for count in (20, 200):
        plan = Plan(count, 12, halls=count, rate=5, processes=2, program=THROUGH_REDIS)
        with_redis(f"{count} halls on the Redis bus", plan)


def processes():
    with_redis("two reader processes", Plan(5000, 20, processes=2))
    report("14,000 readers in one process", measure(Plan(14_000, 20)))


def requests():
    """The main process's time for what a page asks for."""
    with tempfile.TemporaryDirectory() as data:
        server = ScriptedServer(Path(data))
        try:
            lecture = Lecture(server)
            lecture.say(range(60))
            first, later = page_requests(lecture)
            beat = {"lecture": 1, "open": 1, "visible": 1, "lang": "en", "view": "transcript"}
            beats = [json.dumps(beat | {"id": secrets.token_hex(16)}) for _ in range(500)]
            for name, rounds in {
                "first visit": [[("GET", path, None) for path in first]] * 100,
                "later visit": [[("GET", path, None) for path in later]] * 200,
                "heartbeat": [[("POST", f"/c/{lecture.course.id}/visit", body)] for body in beats * 4],
            }.items():
                report(name, {"requests": len(rounds[0]), "cpu_ms": cpu_ms(lecture, rounds)})
        finally:
            server.stop()


def page_requests(lecture):
    """What Chromium gets from the server with an empty cache, and with a full one."""
    with sync_playwright() as playwright, launch(playwright) as browser, Visitors(browser) as visit:
        page, visits = visit(viewport=PHONE), []
        for _visit in range(2):
            page.goto(lecture.link)
            time.sleep(1)
            sent = "performance.getEntriesByType('resource').filter(e => e.transferSize).map(e => e.name)"
            urls = (urlsplit(url) for url in (lecture.link, page.url, *page.evaluate(sent)))
            visits.append([f"{url.path}?{url.query}" for url in urls if not url.path.endswith("/visit")])
            page.goto("about:blank")
    return visits


def cpu_ms(lecture, rounds):
    process = psutil.Process(lecture.server.process.pid)
    connection = http.client.HTTPConnection("127.0.0.1", lecture.server.port)
    before = sum(process.cpu_times()[:2])
    for asked in rounds:
        for method, path, body in asked:
            connection.request(method, path, body, {"Cookie": lecture.cookie})
            response = connection.getresponse()
            assert response.status < 400 and b'"counted":false' not in response.read(), path
    return round(1000 * (sum(process.cpu_times()[:2]) - before) / len(rounds), 2)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("room", "joining", "halls", "processes", "requests"):
        globals()[part]()
